// What the host tells the kernels. This is both C++ and OpenCL C, so every field has 32 bits.
#ifdef __cplusplus
#pragma once
namespace plumb::opencl {
#endif

// NOLINTBEGIN(readability-identifier-naming): C has no scoped enumerations.

enum {
  // Work is counted in blocks of this many lanes. A device with narrower vectors gives each block
  // to several work-items.
  kBlockLanes = 8,
  // The most bytes that one work-item moves.
  kChunkBytes = 16,
  // The most work-items that share one pooling window.
  kMaxTeamSize = 32,
};

// Where the operands start in their buffers, in bytes, and which work-items to compute.
struct Places {
  unsigned int input;
  unsigned int second;
  unsigned int constants;
  unsigned int output;
  unsigned int first;
  unsigned int count;
};

// An 8-bit value counts (byte ^ flip) - zero steps from its zero point. Floats ignore this.
struct Coding {
  int flip;
  int zero;
};

struct Bounds {
  int zero_point;
  int min_steps;  // From the zero point.
  int max_steps;
  float lower;  // For floats.
  float upper;
};

// mantissa * 2^(shift - 31).
struct Ratio {
  int mantissa;
  int shift;
};

// A sliding window along one axis. Steps are distances in elements.
struct Axis {
  int input;
  int output;
  int filter;
  int stride;
  int dilation;
  int pad;
  int input_step;
  int output_step;
  int tiles;
  int spacing;  // Between the outputs of one tile.
};

struct ConvArguments {
  struct Axis y;
  struct Axis x;
  int input_image;
  int output_image;
  int input_channel;
  int output_channel;
  int input_span;  // Elements from the first to the last.
  int groups;
  int group_inputs;
  int group_outputs;
  int blocks;   // Of output channels: in all for depthwise, else in one group.
  int slots;    // Output channels as packed, with their padding.
  int weights;  // Their offset in the constants, in bytes.
  struct Coding coding;
  struct Bounds bounds;
};

enum {
  kAdd,
  kDivide,
  kLinearSum,
  kMaximum,
  kMinimum,
  kMultiply,
  kPrelu,
  kSquaredDifference,
  kSubtract,
};

// Distances in elements, which are zero where an operand repeats.
struct Steps {
  int image;
  int row;
  int column;
  int channel;
};

struct BinaryInput {
  struct Steps steps;
  struct Coding coding;
  struct Ratio ratio;  // To the common scale. In a linear sum, the mantissa is the weight.
};

struct BinaryArguments {
  struct BinaryInput a;
  struct BinaryInput b;
  int rows;
  int columns;
  int channels;
  int function;
  int left_shift;
  int second_sign;
  struct Ratio ratio;  // To the output's scale. A linear sum has its rounding and shift here.
  struct Bounds bounds;
};

enum {
  kAbs,
  kClamp,
  kElu,
  kExp,
  kGelu,
  kGeluByTanh,
  kHardSwish,
  kLeakyRelu,
  kLogistic,
  kNegate,
  kRsqrt,
  kSqrt,
  kSquare,
  kTanh,
  kQuantize,
  kDequantize,
};

struct UnaryArguments {
  int elements;
  int function;
  float factor;  // A slope, or a scale.
  struct Coding coding;
  struct Bounds bounds;
};

enum { kAverage, kPoolMaximum, kTotal };

// How inputs combine. An 8-bit total gets the bias and then the ratio.
struct Combination {
  int function;
  int bias;
  struct Ratio ratio;
  struct Coding coding;
  struct Bounds bounds;
};

struct PoolArguments {
  struct Axis y;
  struct Axis x;
  int channels;
  struct Combination combination;
};

// Axes are innermost first.
struct ReduceArguments {
  int kept_sizes[4];
  int kept_steps[4];
  int reduced_sizes[4];
  int reduced_steps[4];
  int count;
  struct Combination combination;
};

// In bytes. Axes are innermost first, and `rank` of them are used.
struct CopyArguments {
  int source;
  int target;
  int run_bytes;
  int rank;
  int counts[8];
  int source_steps[8];
  int target_steps[8];
};

struct PaddedAxis {
  int before;
  int input;
  int output;
};

struct PadArguments {
  struct PaddedAxis y;
  struct PaddedAxis x;
  struct PaddedAxis channels;
  int element_bytes;
  int mirrors;
  int repeats_edge;
};

// The constants are a Tap for each output row, and then one for each output column.
struct ResizeArguments {
  int rows;
  int columns;
  int channels;  // In bytes, for a nearest neighbour.
  struct Steps input;
  struct Coding coding;
};

struct Tap {
  int low;
  int high;
  int unused;
  int weight;  // The share of `high`, in 1024ths.
  float fraction;
};

// NOLINTEND(readability-identifier-naming)

#ifdef __cplusplus
}  // namespace plumb::opencl
#endif
