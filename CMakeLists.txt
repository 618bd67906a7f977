# For FetchContent and add_subdirectory: has Cargo build the static library, as seqlattice::seqlattice.
cmake_minimum_required(VERSION 3.16)
project(seqlattice LANGUAGES C)

find_program(SEQLATTICE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT SEQLATTICE_CARGO)
  message(FATAL_ERROR "seqlattice is built with Rust's cargo, which was not found. Install Rust, or set SEQLATTICE_CARGO.")
endif()

set(library "${PROJECT_BINARY_DIR}/release/${CMAKE_STATIC_LIBRARY_PREFIX}seqlattice${CMAKE_STATIC_LIBRARY_SUFFIX}")
# Always optimised: a debug build of the caller still wants fast kernels.
add_custom_target(seqlattice_cargo ALL
  COMMAND "${SEQLATTICE_CARGO}" rustc --locked --release --lib --crate-type staticlib --target-dir "${PROJECT_BINARY_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  BYPRODUCTS "${library}"
  USES_TERMINAL VERBATIM)

add_library(seqlattice::seqlattice STATIC IMPORTED GLOBAL)
add_dependencies(seqlattice::seqlattice seqlattice_cargo)
set_target_properties(seqlattice::seqlattice PROPERTIES
  IMPORTED_LOCATION "${library}"
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")
if(WIN32)
  target_link_libraries(seqlattice::seqlattice INTERFACE ntdll userenv ws2_32 dbghelp)
else()
  target_link_libraries(seqlattice::seqlattice INTERFACE m pthread ${CMAKE_DL_LIBS})
endif()
