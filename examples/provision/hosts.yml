all:
  hosts:
    server:
      ansible_host: "{{ address }}"
      ansible_port: "{{ ssh_port }}"
