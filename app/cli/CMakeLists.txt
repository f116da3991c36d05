find_package(CLI11 REQUIRED)

add_executable(kernelpad-cli)
kernelpad_add_sources(kernelpad-cli)
target_link_libraries(kernelpad-cli PRIVATE kernelpad_engine engine_common CLI11::CLI11 nlohmann_json::nlohmann_json)
target_precompile_headers(kernelpad-cli PRIVATE ${KERNELPAD_STANDARD_HEADERS} <nlohmann/json.hpp>)
