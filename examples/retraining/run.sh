#!/bin/sh
# The worked example of docs/retraining.md. It runs in a scratch models folder, so yours stay as they are.
set -eu
cd "$(dirname "$0")"
HYPERSINH_MODELS_DIR=$(mktemp -d)
export HYPERSINH_MODELS_DIR
trap 'rm -rf "$HYPERSINH_MODELS_DIR"' EXIT
TEXT="My landlord has given us notice to leave the flat."
set -x

hypersinh classify --model topic --text "$TEXT"
hypersinh train text corrections.csv --name topic --from topic
hypersinh classify --model topic --text "$TEXT"
hypersinh evaluate topic unseen.csv --mistakes 3
hypersinh models use topic shipped
