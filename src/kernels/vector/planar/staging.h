// Stages the inputs of one cache tile of the planar method. See packer.h.
#pragma once

#include "kernels/vector/planar/gathers.h"

namespace plumb::PLUMB_ISA::planar {

class Stager {
 public:
  Stager(const KernelCall& call, const ConvParams& p, const MemoryLayout& layout)
      : call_(call), p_(p), layout_(layout), edge_(align_up(call.scratch, kCacheLine)) {}

  [[nodiscard]] std::byte* planes() const { return edge_ + layout_.edge_bytes; }

  // For a layer whose rows are joined. `readable` bytes follow the first pixel's address.
  void stage_pixels(const std::byte* from, std::int32_t pixels, std::int32_t readable) const {
    const std::int32_t stride = kLanes * run_pitch(p_);
    const std::int32_t groups = divide_up(pixels, kLanes);
    // The loads of the last few groups would run past the end.
    std::int32_t inner = groups;
    while (inner > 0 && readable - (inner - 1) * stride < reach()) --inner;
    gather({from, stride, planes(), kVectorBytes, inner, {0, reach()}});
    for (std::int32_t group = inner; group < groups; ++group) {
      gather({from + group * stride,
              0,
              planes() + group * kVectorBytes,
              0,
              1,
              {0, readable - group * stride}});
    }
  }

  // For any other layer. `rows` are those of the output.
  PLUMB_NOINLINE void stage_rows(Range rows) const {
    const InputRows input = call_.inputs[0];
    const std::int32_t stride = p_.y.stride;
    const std::int32_t end = p_.y.source(rows.end - 1) + p_.y.filter;
    for (std::int32_t phase = 0; phase < layout_.phases; ++phase) {
      std::byte* to = planes() + phase * layout_.run_quads * layout_.plane_bytes;
      for (std::int32_t y = p_.y.source(rows.begin, phase), count = 0; y < end;
           y += count * stride) {
        if (p_.y.contains(y)) {
          count = divide_up(input.adjacent_rows(y, min(end, p_.y.input) - y), stride);
          stage_even_rows(input.row(call_.tile.image, y, p_.input), count, to);
        } else {
          count = 1;
          stage_padding_row(to);
        }
        to += count * row_bytes();
      }
    }
  }

 private:
  // How many bytes a group needs, from its first run on.
  [[nodiscard]] std::int32_t reach() const { return reach_of_pieces(kLanes, p_, layout_); }
  [[nodiscard]] std::int32_t row_bytes() const { return p_.x.output * kQuadBytes; }

  // Stages `count` rows that are a stride apart. The last group of each spills into the next row,
  // so it goes first.
  PLUMB_INLINE void stage_even_rows(const std::byte* row, std::int32_t count, std::byte* to) const {
    const std::ptrdiff_t row_stride = std::ptrdiff_t{p_.y.stride} * p_.input.row;
    const std::int32_t end = p_.x.input * p_.input.column;
    std::int32_t x = (p_.x.output - 1) / kLanes * kLanes;
    const auto offset = [&] { return p_.x.source(x) * p_.input.column; };
    const auto gather_downwards = [&] {
      gather({row + offset(),
              row_stride,
              to + x * kQuadBytes,
              row_bytes(),
              count,
              {-offset(), end - offset()}});
      x -= kLanes;
    };
    do {
      gather_downwards();
    } while (x >= 0 && end - offset() < reach());
    // A few long rows are better taken along their length, as far as they have no padding.
    const std::int32_t padded = round_up(divide_up(p_.x.pad_before, p_.x.stride), kLanes);
    if (const std::int32_t groups = (x - padded) / kLanes + 1; groups > count) {
      x = padded;
      for (std::ptrdiff_t i = 0; i < count; ++i) {
        gather({row + i * row_stride + offset(),
                kLanes * run_pitch(p_),
                to + i * row_bytes() + x * kQuadBytes,
                kVectorBytes,
                groups,
                {0, reach()}});
      }
      x -= kLanes;
    }
    while (x >= 0) gather_downwards();
  }

  void stage_padding_row(std::byte* to) const {
    for (std::int32_t quad = 0; quad < layout_.run_quads; ++quad, to += layout_.plane_bytes) {
      fill_vectors(to, row_bytes(), as<I32>(stored_padding(p_)) ^ QuadMath::flip(p_));
    }
  }

  PLUMB_INLINE void gather(const Groups& groups) const {
    if (layout_.gather == Gather::compact) return gather_compact(p_, layout_, groups);
    if (layout_.gather == Gather::adjacent) return gather_adjacent(p_, layout_, groups);
    gather_pieces(p_, layout_, groups, edge_);
  }

  const KernelCall& call_;
  const ConvParams& p_;
  const MemoryLayout& layout_;
  std::byte* const edge_;
};

}  // namespace plumb::PLUMB_ISA::planar
