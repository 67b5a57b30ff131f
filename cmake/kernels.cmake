# plumb_conv: the kernels and the convolution library. It is freestanding and depends on nothing.

set(PLUMB_FREESTANDING_FLAGS -fno-exceptions -fno-rtti -fno-math-errno)

plumb_sources(sources src/core src/kernels/api src/kernels/reference src/kernels/portable
              src/kernels/cortex_m src/kernels/opencl src/kernels/table src/conv)
# What chooses, sizes and packs a vector kernel is plain C++, so that any host can compile a model
# for any target.
set(vector_packers common/*_writer.cc common/*_rescaling.cc common/format.cc
    common/weight_order.cc gemm/layout.cc gemm/packer.cc depthwise/*/layout.cc depthwise/*/packer.cc
    depthwise/adapters/adapted.cc depthwise/adapters/repeating.cc depthwise/adapters/transposing.cc
    depthwise/zipped/triple.cc direct/packer.cc lone/packer.cc planar/packer.cc
    winograd/packer.cc)
list(TRANSFORM vector_packers PREPEND ${PROJECT_SOURCE_DIR}/src/kernels/vector/)
file(GLOB vector_packers CONFIGURE_DEPENDS ${vector_packers})
list(APPEND sources ${vector_packers})
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  # Firmware does not pack for larger CPUs.
  list(FILTER sources EXCLUDE REGEX "/src/kernels/(opencl/|vector/|table/vector_)")
endif()
add_library(plumb_conv STATIC ${sources})
plumb_configure(plumb_conv)
# Firmware links it object by object.
if(PLUMB_BUILD_ENGINE)
  plumb_unite(plumb_conv)
endif()
# These two build types, for sanitizers and for QEMU, leave all else unoptimized, but the tests spend
# their time here.
target_compile_options(plumb_conv PRIVATE ${PLUMB_FREESTANDING_FLAGS} $<$<CONFIG:Checked,Emulated>:-O1>)

# Compiles SOURCES, which are patterns within src/kernels/vector, into namespace plumb::<isa> with FLAGS. They
# are always optimized: a shared inline function left out of line could be the copy that the linker keeps.
function(plumb_add_isa isa)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;FLAGS")
  list(TRANSFORM _SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/kernels/vector/)
  file(GLOB sources CONFIGURE_DEPENDS ${_SOURCES})
  add_library(plumb_${isa} OBJECT ${sources})
  plumb_configure(plumb_${isa})
  target_compile_definitions(plumb_${isa} PRIVATE PLUMB_ISA=${isa})
  # GCC would hoist a tile's loads above its branches, and then spill them.
  target_compile_options(plumb_${isa} PRIVATE ${PLUMB_FREESTANDING_FLAGS} -O2 ${_FLAGS}
    $<$<CXX_COMPILER_ID:GNU>:-fno-code-hoisting -fno-tree-pre>)
  plumb_lighten_checks(plumb_${isa})
  plumb_unite(plumb_${isa})
  target_sources(plumb_conv PRIVATE $<TARGET_OBJECTS:plumb_${isa}>)
endfunction()

# A depthwise kernel moves its data with the vectors of its own instruction set.
set(movers common/matrix_transpose.cc depthwise/flat/staging.cc
    depthwise/adapters/transposing_loops.cc)
# For the base instruction set of every family of CPUs.
set(base_sources ${movers} arithmetic/*.cc matmul/*.cc gemm/entry.cc gemm/entry_float_sums.cc
    depthwise/piecewise/loops.cc depthwise/flat/entry.cc depthwise/sliding/entry.cc
    winograd/entry.cc gemm/entry_int16.cc depthwise/flat/entry_int16.cc)
# For every extension that adds a dot product of bytes.
set(dot_sources ${movers} matmul/bytes.cc gemm/entry_dot.cc gemm/entry_float_sums.cc
    depthwise/flat/entry_dot.cc lone/entry_dot.cc)

# For those that multiply pairs of int16, as x86 does, and for those that widen, as NEON does.
set(pair_sources depthwise/flat/entry_pairs.cc depthwise/zipped/entry.cc lone/entry_byte_pairs.cc)
set(generic_sources ${base_sources} ${pair_sources} lone/entry_floats.cc lone/entry_pairs.cc)
set(neon_sources ${base_sources} gemm/entry_dot.cc depthwise/flat/entry_shorts.cc
    depthwise/listed/entry_bytes.cc depthwise/listed/entry_shorts.cc
    lone/entry_floats.cc lone/entry_shorts.cc)
# These passes of GCC's move loads so far ahead that tiles spill.
set(neon $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns> $<$<CXX_COMPILER_ID:GNU>:-fno-gcse>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(wide_sources direct/loops.cc gemm/entry_byte_pairs.cc depthwise/indirect/entry.cc)
  list(APPEND dot_sources depthwise/indirect/entry_dot.cc depthwise/zipped/entry_dot.cc)
  set(avx2 -mavx2 -mfma -mf16c)
  # GCC 12's own AVX-512 headers set off these warnings.
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
      -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  plumb_add_isa(sse41 SOURCES ${generic_sources} FLAGS -msse4.1 -mno-avx)
  plumb_add_isa(avx2 SOURCES ${generic_sources} ${wide_sources} FLAGS ${avx2})
  plumb_add_isa(avx512 SOURCES ${base_sources} ${pair_sources} ${wide_sources} FLAGS ${avx512})
  plumb_add_isa(avxvnni SOURCES ${dot_sources} FLAGS ${avx2} -mavxvnni)
  plumb_add_isa(avx512vnni SOURCES ${dot_sources} planar/loops.cc FLAGS ${avx512} -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND dot_sources depthwise/listed/entry_bytes.cc depthwise/sliding/entry_dot.cc)
  plumb_add_isa(neon SOURCES ${neon_sources} FLAGS ${neon})
  plumb_add_isa(neon_dot SOURCES ${dot_sources} */entry_halves.cc depthwise/*/entry_halves.cc
                FLAGS ${neon} -march=armv8.2-a+dotprod+fp16)
  plumb_add_isa(neon_i8mm SOURCES gemm/entry_dot.cc gemm/entry_float_sums.cc
                FLAGS ${neon} -march=armv8.2-a+dotprod+i8mm)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm" AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  plumb_add_isa(neon32 SOURCES ${neon_sources} FLAGS ${neon} -march=armv7-a -mfpu=neon -marm)
  target_compile_definitions(plumb_conv PUBLIC $<BUILD_INTERFACE:PLUMB_HAS_NEON32>)
  # GCC keeps floats out of NEON, which flushes subnormal numbers, unless it has the first flag. A
  # convolution's bound allows that, and the other flags take back all else that it would permit.
  set(flushing -funsafe-math-optimizations -fno-associative-math -fno-reciprocal-math
      -fsigned-zeros -ftrapping-math)
  file(GLOB float_convolutions ${PROJECT_SOURCE_DIR}/src/kernels/vector/*/entry.cc
       ${PROJECT_SOURCE_DIR}/src/kernels/vector/depthwise/*/entry.cc)
  set_source_files_properties(${float_convolutions} PROPERTIES COMPILE_OPTIONS "${flushing}")
elseif(NOT CMAKE_SYSTEM_NAME STREQUAL Generic)
  # No function of these passes a vector to other code, so its calling convention is no concern.
  plumb_add_isa(generic SOURCES ${generic_sources} FLAGS -Wno-psabi)
  target_compile_definitions(plumb_conv PUBLIC $<BUILD_INTERFACE:PLUMB_HAS_GENERIC>)
endif()
