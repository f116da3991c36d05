add_executable(kernelpad main.cpp)
target_link_libraries(kernelpad PRIVATE kernelpad_ui)
add_dependencies(kernelpad kernelpad-cli)
