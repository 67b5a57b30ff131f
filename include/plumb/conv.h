// The convolution library. It never allocates: every byte belongs to the caller.
#pragma once

#include <cstddef>
#include <cstdint>

#include "plumb/conv_spec.h"
#include "plumb/export.h"
#include "plumb/result.h"
#include "plumb/types.h"

namespace plumb {

// What a convolution asks of its caller. All but the output's shape and size may change between
// releases and targets.
struct ConvNeeds {
  Shape output_shape = {};
  std::size_t output_bytes = 0;  // From the first element to the last, gaps included.
  std::size_t packed_bytes = 0;
  std::size_t scratch_bytes = 0;  // For each concurrent run.
  std::int64_t work_items = 0;
  const char* kernel = "";
};

// Work items [first, last). Items are opaque; every partition of them gives the same bytes.
struct Window {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// A convolution that is ready to run. It borrows its packed bytes and is cheap to copy.
class PLUMB_API Convolution {
 public:
  [[nodiscard]] const ConvNeeds& needs() const { return needs_; }

  // Thread-safe, given separate scratch. The three buffers must not overlap.
  Status run(ConstBuffer input, Buffer output, Buffer scratch) const;
  Status run(ConstBuffer input, Buffer output, Buffer scratch, Window window) const;

 private:
  friend class ConvBinder;
  Convolution() = default;

  ConvNeeds needs_;
  std::size_t input_bytes_ = 0;
  const std::byte* params_ = nullptr;
  const std::byte* weights_ = nullptr;
  const void* kernel_ = nullptr;
  std::int32_t domain_[6] = {};
};

// A regular or grouped convolution.
class PLUMB_API Conv2D : public Convolution {
 public:
  // Checks the spec and chooses a kernel. Needs no data, and works for a target that cannot run
  // here.
  static Result<ConvNeeds> validate(const ConvSpec& spec);

  // Writes position-independent bytes, good for this spec, target and release. `bias` may be empty.
  static Status pack(const ConvSpec& spec, ConstBuffer filter, ConstBuffer bias, Buffer packed);

  // `packed` must outlive the result. It is only read, so it may lie in flash.
  static Result<Conv2D> create(const ConvSpec& spec, ConstBuffer packed);

 private:
  explicit Conv2D(const Convolution& bound) : Convolution(bound) {}
};

// A convolution in which output channel c * multiplier + m reads input channel c alone.
// The functions are as Conv2D's.
class PLUMB_API DepthwiseConv2D : public Convolution {
 public:
  static Result<ConvNeeds> validate(const ConvSpec& spec);
  static Status pack(const ConvSpec& spec, ConstBuffer filter, ConstBuffer bias, Buffer packed);
  static Result<DepthwiseConv2D> create(const ConvSpec& spec, ConstBuffer packed);

 private:
  explicit DepthwiseConv2D(const Convolution& bound) : Convolution(bound) {}
};

}  // namespace plumb
