#!/usr/bin/env bash
set -euo pipefail

# Each value arrives as a name=value argument.
for argument in "$@"; do
    case $argument in
    server_id=*) server_id=${argument#*=} ;;
    settings_file=*) settings_file=${argument#*=} ;;
    esac
done

echo "Server $server_id is ready, with its settings in $settings_file."
