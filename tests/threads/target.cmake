# These tests instantiate kernels on ThreadTeam, so the kernel bodies are instrumented.
target_compile_options(${target} PRIVATE -fsanitize=thread -g1)
target_link_options(${target} PRIVATE -fsanitize=thread)
