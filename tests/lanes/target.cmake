nadir_kernels(${target} probe ${CMAKE_CURRENT_LIST_DIR}/entries)
