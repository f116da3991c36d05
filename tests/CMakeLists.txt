find_package(Qt6 REQUIRED COMPONENTS Test)
# Qt Test's macros for the source and build folders would make ccache miss in every other checkout.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)
find_package(rapidcheck REQUIRED)
find_package(Python3 3.11 REQUIRED)

add_library(test_support STATIC)
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
target_sources(test_support PRIVATE ${support})
target_link_libraries(test_support PUBLIC kernelpad_engine engine_common Qt6::Test Qt6::Widgets Qt6::Concurrent
    KF6::SyntaxHighlighting nlohmann_json::nlohmann_json rapidcheck)
# Tests spend their time in the engine, so optimising them would only slow the build.
target_compile_options(test_support PUBLIC -O0)
target_precompile_headers(test_support PRIVATE ${KERNELPAD_STANDARD_HEADERS} ${KERNELPAD_QT_HEADERS} <QTest>)
set(environment QT_QPA_PLATFORM=offscreen "KERNELPAD_TESTS=${CMAKE_CURRENT_SOURCE_DIR}"
    "KERNELPAD_PYTHON=${Python3_EXECUTABLE}" "RC_PARAMS=seed=1 max_success=100")

add_custom_target(engine_tests)

# Each tests/GROUP/tst_NAME.cpp is a program and a test, both called GROUP_NAME.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" engine/tst_*.cpp cli/tst_*.cpp ui/tst_*.cpp)
foreach(source IN LISTS tests)
    string(REGEX REPLACE "^(.*)/tst_(.*)\\.cpp$" "\\1_\\2" name "${source}")
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" UNITY_BUILD OFF)
    kernelpad_use_moc(${name})
    target_link_libraries(${name} PRIVATE test_support $<$<STREQUAL:$<PATH:GET_PARENT_PATH,${source}>,ui>:kernelpad_ui>)
    target_precompile_headers(${name} REUSE_FROM test_support)
    add_dependencies(${name} kernelpad-cli)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
    if(name MATCHES "^engine_")
        add_dependencies(engine_tests ${name})
    endif()
endforeach()

add_subdirectory(fake_driver)
add_test(NAME layers COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/layers/check.py" "${PROJECT_SOURCE_DIR}")
add_test(NAME slurm COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/slurm/check.py" $<TARGET_FILE:kernelpad-cli>)
add_test(NAME pytorch COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/pytorch/follow.py" $<TARGET_FILE:kernelpad-cli>)
foreach(device cpu gpu)
    add_test(NAME looking_${device} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/looking/check.py" $<TARGET_FILE:kernelpad-cli> ${device})
endforeach()
set_tests_properties(slurm pytorch looking_gpu PROPERTIES SKIP_RETURN_CODE 77)
add_subdirectory(cases)
add_subdirectory(differential)

add_test(NAME installed_library COMMAND ${CMAKE_COMMAND} "-DBUILD=${PROJECT_BINARY_DIR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
    "-DGENERATOR=${CMAKE_GENERATOR}" "-DMAKE=${CMAKE_MAKE_PROGRAM}" -P "${CMAKE_CURRENT_SOURCE_DIR}/library/Check.cmake")
add_test(NAME build_environment COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/library/Environment.sh" "${PROJECT_SOURCE_DIR}")
# Built here too, so that the warnings and clang-tidy see it.
foreach(name example no_race)
    add_executable(library_${name} EXCLUDE_FROM_ALL library/${name}.cpp)
    target_link_libraries(library_${name} PRIVATE kernelpad_engine)
endforeach()

add_subdirectory(benchmarks)
