"""`hypersinh data prepare`: turns the publishers' own files into the recipes' inputs."""
