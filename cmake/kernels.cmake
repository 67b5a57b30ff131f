# plumb_conv: the kernels and the convolution library. It is freestanding and depends on nothing.

set(PLUMB_FREESTANDING_FLAGS -fno-exceptions -fno-rtti -fno-math-errno)

plumb_sources(sources src/core src/kernels/api src/kernels/reference src/kernels/portable
              src/kernels/packing src/kernels/x86 src/kernels/neon src/kernels/cortex_m
              src/kernels/opencl src/conv)
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  # Firmware does not pack for larger CPUs.
  list(FILTER sources EXCLUDE REGEX "/src/kernels/(neon|opencl|packing|x86)/")
endif()
add_library(plumb_conv STATIC ${sources})
plumb_configure(plumb_conv)
# These two build types, for sanitizers and for QEMU, leave all else unoptimized, but the tests spend
# their time here.
target_compile_options(plumb_conv PRIVATE ${PLUMB_FREESTANDING_FLAGS} $<$<CONFIG:Checked,Emulated>:-O1>)

# Compiles SOURCES, which are patterns within src/kernels, into namespace plumb::<isa> with FLAGS. They
# are always optimized: a shared inline function left out of line could be the copy that the linker keeps.
function(plumb_add_isa isa)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;FLAGS")
  list(TRANSFORM _SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/kernels/)
  file(GLOB sources CONFIGURE_DEPENDS ${_SOURCES})
  add_library(plumb_${isa} OBJECT ${sources})
  plumb_configure(plumb_${isa})
  target_compile_definitions(plumb_${isa} PRIVATE PLUMB_ISA=${isa})
  # GCC would hoist a tile's loads above its branches, and then spill them.
  target_compile_options(plumb_${isa} PRIVATE ${PLUMB_FREESTANDING_FLAGS} -O2 ${_FLAGS}
    $<$<CXX_COMPILER_ID:GNU>:-fno-code-hoisting -fno-tree-pre>)
  plumb_lighten_checks(plumb_${isa})
  target_sources(plumb_conv PRIVATE $<TARGET_OBJECTS:plumb_${isa}>)
endfunction()

# Every instruction set's flat depthwise kernel moves its bands with its own vectors.
set(dot_sources simd/dot/*.cc simd/flat_band.cc simd/transposing.cc)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mf16c)
  # GCC 12's own AVX-512 headers set off these warnings.
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
      -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  plumb_add_isa(avx2 SOURCES simd/*.cc x86/simd/*.cc FLAGS ${avx2})
  plumb_add_isa(avx512 SOURCES simd/*.cc x86/simd/*.cc FLAGS ${avx512})
  plumb_add_isa(avxvnni SOURCES ${dot_sources} x86/simd/dot/*.cc FLAGS ${avx2} -mavxvnni)
  plumb_add_isa(avx512vnni SOURCES ${dot_sources} x86/simd/dot/*.cc FLAGS ${avx512} -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # These passes of GCC's move loads so far ahead that tiles spill.
  set(neon $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns> $<$<CXX_COMPILER_ID:GNU>:-fno-gcse>)
  plumb_add_isa(neon SOURCES simd/*.cc simd/dot/gemm.cc neon/simd/*.cc FLAGS ${neon})
  plumb_add_isa(neon_dot SOURCES ${dot_sources} neon/simd/listed_bytes.cc
                FLAGS ${neon} -march=armv8.2-a+dotprod)
  plumb_add_isa(neon_i8mm SOURCES simd/dot/gemm.cc FLAGS ${neon} -march=armv8.2-a+dotprod+i8mm)
endif()
