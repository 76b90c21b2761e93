variable "address" {
  description = "A machine that you can reach over SSH."
  default     = "127.0.0.1"
}

variable "ssh_port" {
  type    = number
  default = 22
}

# Stands for a real server, so the example needs no provider and no cloud account.
resource "terraform_data" "server" {
  input = { address = var.address, ssh_port = var.ssh_port }

  # The time that a server takes to boot.
  provisioner "local-exec" {
    command = "sleep 2"
  }
}

output "server_id" {
  value = terraform_data.server.id
}

output "address" {
  value = terraform_data.server.output.address
}

output "ssh_port" {
  value = terraform_data.server.output.ssh_port
}
