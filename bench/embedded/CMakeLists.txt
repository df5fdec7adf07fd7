cmake_minimum_required(VERSION 3.21)
project(coalign_timing LANGUAGES CXX)

add_subdirectory(../.. coalign)
foreach(timer time_features time_kernels)
  add_executable(${timer} ${timer}.cpp)
  target_link_libraries(${timer} PRIVATE coalign::coalign)
  set_target_properties(${timer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_BINARY_DIR}>)
endforeach()

# It calls the kernels as the library does, and finds the peak of this very processor.
target_include_directories(time_kernels PRIVATE ../../cpp/src)
target_compile_definitions(time_kernels PRIVATE $<TARGET_PROPERTY:coalign,COMPILE_DEFINITIONS>)
target_compile_options(time_kernels PRIVATE -march=native -ffp-contract=fast)
