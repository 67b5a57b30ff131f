// Fills the listed method's indirection buffer. packer.h explains the method, and draws the buffer.
#pragma once

#include <span>

#include "core/check.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/depthwise/listed/packer.h"

namespace plumb::PLUMB_ISA::listed {

using namespace plumb::listed;

static_assert(sizeof(Segment) == Segment::kBytes);

// Some segments in scratch, and the strides from each pixel of a segment to the next.
struct Batch {
  const std::byte* begin;
  const std::byte* end;
  std::ptrdiff_t segment_bytes;
  std::ptrdiff_t input_stride;
  std::ptrdiff_t output_stride;
};

// Cuts a tile into batches of segments.
class SegmentLister {
 public:
  SegmentLister(const KernelCall& call, const ConvParams& p)
      : call_(call),
        p_(p),
        segment_bytes_(segment_bytes(p)),
        input_stride_(std::ptrdiff_t{p.x.stride} * p.input.column),
        segments_(align_up(call.scratch, kCacheLine)),
        padding_(segments_ + kMaxBatchSegments * segment_bytes_),
        y_(call.tile.rows.begin),
        x_(call.tile.columns.begin) {}

  // Overwrites the batch before. It is empty once the tile is covered.
  Batch next_batch() {
    std::byte* end = segments_;
    for (std::int32_t pixels = 0;
         y_ < call_.tile.rows.end && pixels < kFullBatchPixels && end != padding_;
         end += segment_bytes_) {
      if (x_ == call_.tile.columns.begin) find_rows();
      const std::int32_t count = list_segment(end);
      pixels += count;
      x_ += count;
      if (x_ < call_.tile.columns.end) continue;
      x_ = call_.tile.columns.begin;
      ++y_;
    }
    return {segments_, end, segment_bytes_, input_stride_, p_.output.column};
  }

 private:
  void find_rows() {
    PLUMB_DCHECK(p_.y.filter <= kTaps.max);
    output_row_ = call_.outputs[0].row(call_.tile.image, y_, p_.output);
    has_padded_row_ = false;
    for (std::int32_t ky = 0; ky < p_.y.filter; ++ky) {
      const std::int32_t y = p_.y.source(y_, ky);
      const bool is_inside = p_.y.contains(y);
      input_rows_[ky] = is_inside ? call_.inputs[0].row(call_.tile.image, y, p_.input) : nullptr;
      has_padded_row_ |= !is_inside;
    }
  }

  // How many outputs from x_ on have the same filter columns, `inside`, within the input.
  [[nodiscard]] std::int32_t alike_outputs(Range inside) const {
    std::int32_t count = min(call_.tile.columns.end - x_, kMaxSegmentPixels);
    const auto end_before = [&](std::int32_t tap, std::int32_t bound) {
      count = min(count, (bound - 1 - p_.x.source(x_, tap)) / p_.x.stride + 1);
    };
    if (inside.begin > 0) end_before(inside.begin - 1, 0);
    if (!inside.empty()) end_before(inside.end - 1, p_.x.input);
    return count;
  }

  // Lists the segment that starts at x_, and returns how many pixels it has.
  std::int32_t list_segment(std::byte* segment) {
    const std::int32_t width = p_.x.filter;
    const Range inside = unpadded(p_.x, p_.x.source(x_), p_.x.dilation, width);
    std::int32_t count = alike_outputs(inside);
    if (has_padded_row_ || inside.size() < width) {
      count = min(count, kMaxPaddedPixels);
      fill_padding(count);
    }
    const std::ptrdiff_t first = std::ptrdiff_t{p_.x.source(x_)} * p_.input.column;
    const std::ptrdiff_t tap_stride = std::ptrdiff_t{p_.x.dilation} * p_.input.column;
    const std::span rows(input_rows_, p_.y.filter);
    const std::byte* const padding = padding_;
    std::byte* const end = segment + segment_bytes_;
    store(segment, 0, Segment{output_row_ + x_ * p_.output.column, count});

    std::byte* tap = segment + sizeof(Segment);
    for (const std::byte* row : rows) {
      const std::uint32_t inside_taps = row == nullptr ? 0 : inside.size();
      std::ptrdiff_t offset = first;
      for (std::int32_t kx = -inside.begin; kx != width - inside.begin;
           ++kx, offset += tap_stride) {
        store(tap, 0, static_cast<std::uint32_t>(kx) < inside_taps ? row + offset : padding);
        tap += kAddressBytes;
      }
    }
    // The taps that fill up the last round have zero weights, so any address will do for them.
    for (; tap != end; tap += kAddressBytes)
      store(tap, 0, load<const std::byte*>(tap - kAddressBytes));
    return count;
  }

  // Fills the row only as far as it is needed.
  void fill_padding(std::int32_t pixels) {
    for (; filled_pixels_ < pixels; ++filled_pixels_) {
      fill_vectors(padding_ + filled_pixels_ * input_stride_, p_.groups, stored_padding(p_));
    }
  }

  const KernelCall& call_;
  const ConvParams& p_;
  const std::ptrdiff_t segment_bytes_;
  const std::ptrdiff_t input_stride_;
  std::byte* const segments_;
  std::byte* const padding_;
  std::int32_t filled_pixels_ = 0;
  std::int32_t y_;
  std::int32_t x_;
  // Of output row y_. A row of padding is null.
  std::byte* output_row_ = nullptr;
  const std::byte* input_rows_[kTaps.max];
  bool has_padded_row_ = false;
};

}  // namespace plumb::PLUMB_ISA::listed
