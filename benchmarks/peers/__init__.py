"""What a user would assemble in place of hypersinh. Each runs in an environment of its own."""
