add_subdirectory(cli)
if(KERNELPAD_WINDOW)
    add_subdirectory(window)
endif()
