"""`hypersinh reproduce`: the experiments of Parisi et al. (arXiv:2011.07661), beside their published figures."""
