// Depthwise int8 layers on the DSP extension, four channels at a time.
//
// A strip's inputs are widened and paired once, into the same units as the packed weights. Every
// window that covers a unit then takes its 12 products in 12 instructions, loads included.
#include "kernels/cortex_m/entry.h"

#if PLUMB_HAS_DSP

#include <cstring>

#include "kernels/cortex_m/dsp_assembly.h"
#include "kernels/cortex_m/segments.h"

namespace plumb::cortex_m {
namespace {

constexpr std::int32_t kLanes = kDspDepthwiseLanes;
constexpr std::int32_t kTripleRows = DepthwiseUnit::kRows;
constexpr std::int32_t kUnitBytes = sizeof(DepthwiseUnit);

// Widens columns from the last to the first.
struct WideningJob {
  std::int32_t last_offset;  // From the first input of a row.
  std::int32_t input_step;
  std::int32_t column_bytes;
  std::uint32_t padding;  // Four input zero points.
};

// `rows` are three addresses, to which `offset` is added. `to` is the last unit to write.
using Widening = void(const std::byte* const* rows, std::int32_t offset, std::byte* to,
                      const WideningJob& job);

struct RowTriple {
  const std::byte* rows[kTripleRows];  // Null for padding, and below the filter.
  Widening* widen;
};
static_assert(sizeof(RowTriple) == kRowTripleBytes);

// Bit i of kPresent says that row i is not null.
template <int kPresent>
[[gnu::noinline]] void widen_rows(const std::byte* const* rows, std::int32_t offset, std::byte* to,
                                  const WideningJob& job) {
  register auto rows_in_r0 asm("r0") = rows;
  register auto offset_in_r1 asm("r1") = offset;
  register auto to_in_r2 asm("r2") = to;
  register auto job_in_r3 asm("r3") = &job;
  asm volatile(R"(
  column_offset .req r0;  input_step .req r1;  unit .req r2;  column_bytes .req r3
  row0 .req r10;  row1 .req r11;  row2 .req r12;  padding .req lr

  .macro locate row, bit
    .if %c[present] & \bit
      add     \row, r1
    .endif
  .endm

  .macro fetch word, row, bit
    .if %c[present] & \bit
      ldr     \word, [\row, column_offset]
    .else
      mov     \word, padding
    .endif
  .endm

      push    {r4-r11, lr}
      ldm     r0, {row0, row1, row2}
      locate  row0, 1
      locate  row1, 2
      locate  row2, 4
      ldm     r3, {column_offset, input_step, column_bytes, padding}

  1:  fetch   r4, row0, 1
      fetch   r6, row1, 2
      fetch   r9, row2, 4
      pkhbt   r5, r4, r6, lsl #16         @ Channels 0 and 1 of the upper rows.
      pkhtb   r7, r6, r4, asr #16         @ Channels 2 and 3.
      sxtb16  r4, r5
      sxtb16  r5, r5, ror #8
      sxtb16  r6, r7
      sxtb16  r7, r7, ror #8
      sxtb16  r8, r9
      sxtb16  r9, r9, ror #8
      stm     unit, {r4-r9}
      subs    unit, column_bytes
      subs    column_offset, input_step
      bge     1b
      pop     {r4-r11, lr}

  .purgem locate;  .purgem fetch
  .irp name, column_offset, input_step, unit, column_bytes, row0, row1, row2, padding
    .unreq \name
  .endr)"
               : "+r"(rows_in_r0), "+r"(offset_in_r1), "+r"(to_in_r2), "+r"(job_in_r3)
               : [present] "i"(kPresent)
               : "r12", "cc", "memory");
}

constexpr Widening* kWidenings[] = {widen_rows<0>, widen_rows<1>, widen_rows<2>, widen_rows<3>,
                                    widen_rows<4>, widen_rows<5>, widen_rows<6>, widen_rows<7>};

struct WindowJob {
  std::int32_t window_back;  // From the end of a window to the start of the next.
  std::int32_t output_step;
  const std::byte* block;  // Aligned.
  const std::byte* weights_end;
  const std::byte* windows_end;  // Where a window after the last would start.
  const std::byte* strip;
  std::byte* output;
  OutputRange range;
};

// Sums and finishes each window of a strip. The units of a window are a multiple of kUnroll.
template <int kUnroll, Finish kFinish>
[[gnu::noinline]] void multiply_windows(const WindowJob& job) {
  PLUMB_DSP_ROUTINE(
      job, R"(
  window .req r0;  block .req r1;  output .req r12;  last_weight .req lr
  x0 .req r2;    x1 .req r3;    x2 .req r4;     w0 .req r5;     w1 .req r6;  w2 .req r7
  sum0 .req r8;  sum1 .req r9;  sum2 .req r10;  sum3 .req r11

      enter   10
      ldrd    block, last_weight, [sp, %[first_block]]
      ldrd    window, output, [sp, %[strip]]

  1:  ldm     block!, {sum0, sum1, sum2, sum3}
  2:
    .rept %c[unroll]
      ldm     window!, {x0, x1, x2}
      ldm     block!, {w0, w1, w2}
      smlad   sum0, x0, w0, sum0
      smlad   sum1, x1, w1, sum1
      smlad   sum2, x2, w2, sum2
      ldm     window!, {x0, x1, x2}
      ldm     block!, {w0, w1, w2}
      smlad   sum3, x0, w0, sum3
      smlabb  sum0, x1, w1, sum0
      smlatt  sum2, x1, w1, sum2
      smlabb  sum1, x2, w2, sum1
      smlatt  sum3, x2, w2, sum3
    .endr
      cmp     block, last_weight
      bne     2b

    .if %c[finish] != 0
      ldr     w2, [sp, %[range]]
    .endif
      ldm     block!, {x0, x1, x2, w0}    @ Two Scalings.
      finish  %c[finish], %c[range], sum0, x0, x1, w2
      finish  %c[finish], %c[range], sum1, x2, w0, w2
      ldm     block!, {x0, x1, x2, w0}
      finish  %c[finish], %c[range], sum2, x0, x1, w2
      finish  %c[finish], %c[range], sum3, x2, w0, w2
      ldm     sp, {x0, x1, x2, w0, w1}
      strb    sum0, [output]
      strb    sum1, [output, #1]
      strb    sum2, [output, #2]
      strb    sum3, [output, #3]
      subs    window, x0
      add     output, x1
      mov     block, x2
      cmp     window, w1
      bne     1b
      leave   10

  .irp name, window, block, output, last_weight, x0, x1, x2, w0, w1, w2, sum0, sum1, sum2, sum3
    .unreq \name
  .endr)",
      [unroll] "i"(kUnroll), [finish] "i"(kFinish), [first_block] "i"(offsetof(WindowJob, block)),
      [strip] "i"(offsetof(WindowJob, strip)), [range] "i"(offsetof(WindowJob, range)));
}

using WindowRoutine = void(const WindowJob&);

template <int kUnroll>
constexpr WindowRoutine* kWindowRoutines[] = {multiply_windows<kUnroll, Finish::rectified>,
                                              multiply_windows<kUnroll, Finish::plain>,
                                              multiply_windows<kUnroll, Finish::general>};

class StripProduct {
 public:
  StripProduct(const ConvCall& call, const Strip& strip)
      : call_(call),
        strip_(strip),
        triples_(divide_up(call.y.filter, kTripleRows)),
        column_bytes_(triples_ * kUnitBytes),
        window_bytes_(call.x.filter * column_bytes_),
        last_unit_(call.prepared() + (strip.inside.end - 1) * column_bytes_),
        multiply_((window_bytes_ % (3 * kUnitBytes) == 0
                       ? kWindowRoutines<3>
                       : kWindowRoutines<1>)[static_cast<int>(call.schedule.finish)]),
        windows_{.window_back = window_bytes_ - strip.advance * column_bytes_,
                 .output_step = strip.output_step,
                 .windows_end = call.prepared() + strip.pixels * strip.advance * column_bytes_,
                 .strip = call.prepared(),
                 .range = call.output_range()} {
    const std::int32_t step = dsp_stages_lanes(call) ? kWordBytes : strip.input_step;
    widening_ = {(strip.inside.size() - 1) * step, step, column_bytes_,
                 static_cast<std::uint8_t>(call.input_zero_point) * 0x01010101U};
    pad({0, strip.inside.begin});
    pad({strip.inside.end, strip.columns});
  }

  void compute_row(std::int32_t row) {
    find_triples(row);
    std::byte* const output = call_.output_pixel(row, strip_.first_pixel);
    const std::int32_t channels = call_.output_channels();
    const bool is_usual =
        !dsp_stages_lanes(call_) && !strip_.inside.empty() && is_aligned(call_.blocks);
    const std::byte* block = call_.blocks;
    for (std::int32_t next = 0; next < channels; next += kLanes) {
      const std::int32_t channel = block_channel(next / kLanes, kLanes, channels);
      if (is_usual) {
        widen(channel);
        multiply(block, output + channel);
      } else {
        compute_unusual_block(channel, block, output);
      }
      block += call_.schedule.block_bytes;
    }
  }

 private:
  static bool is_aligned(const std::byte* bytes) {
    return reinterpret_cast<std::uintptr_t>(bytes) % kWordBytes == 0;
  }

  [[nodiscard]] std::span<RowTriple> triples() const {
    return {call_.table<RowTriple>(), static_cast<std::size_t>(triples_)};
  }
  [[nodiscard]] std::byte* staging() const { return call_.spare() + call_.schedule.block_bytes; }

  void pad(Range columns) const {
    const std::uint32_t pair = static_cast<std::uint16_t>(call_.input_zero_point) * 0x00010001U;
    for (std::int32_t word = columns.begin * column_bytes_ / kWordBytes;
         word < columns.end * column_bytes_ / kWordBytes; ++word) {
      store(call_.prepared(), word, pair);
    }
  }

  void find_triples(std::int32_t row) const {
    std::int32_t tap = 0;
    for (RowTriple& triple : triples()) {
      int present = 0;
      for (std::int32_t i = 0; i < kTripleRows; ++i, ++tap) {
        const bool inside = tap < call_.y.filter && call_.y.contains(call_.y.source(row, tap));
        triple.rows[i] =
            inside ? call_.input_row(call_.y.source(row, tap)) + strip_.input_offset : nullptr;
        present |= int{inside} << i;
      }
      triple.widen = kWidenings[present];
    }
  }

  void widen(std::int32_t channel) const {
    std::byte* unit = last_unit_;
    for (const RowTriple& triple : triples()) {
      triple.widen(triple.rows, channel, unit, widening_);
      unit += kUnitBytes;
    }
  }

  void multiply(const std::byte* block, std::byte* output) {
    windows_.block = block;
    windows_.weights_end = block + kLanes * kWordBytes + window_bytes_;
    windows_.output = output;
    multiply_(windows_);
  }

  // Gives each lane the input channel of its own output channel, then widens.
  void stage_and_widen(std::int32_t channel) const {
    std::int32_t sources[kLanes];
    for (std::int32_t lane = 0; lane < kLanes; ++lane) {
      sources[lane] = std::min(channel + lane, call_.output_channels() - 1) / call_.group_outputs;
    }
    const std::int32_t row_bytes = strip_.inside.size() * kWordBytes;
    const std::byte* const staged[] = {staging(), staging() + row_bytes, staging() + 2 * row_bytes};
    std::byte* unit = last_unit_;
    for (const RowTriple& triple : triples()) {
      for (std::int32_t i = 0; i < kTripleRows; ++i) {
        if (triple.rows[i] != nullptr) {
          stage_row(triple.rows[i], sources, staging() + i * row_bytes, row_bytes);
        }
      }
      triple.widen(staged, 0, unit, widening_);
      unit += kUnitBytes;
    }
  }

  [[gnu::noinline]] void stage_row(const std::byte* from, const std::int32_t (&sources)[kLanes],
                                   std::byte* to, std::int32_t bytes) const {
    const auto [first, second, third, fourth] = sources;
    const std::int32_t step = strip_.input_step;
    for (const std::byte* const end = to + bytes; to != end; to += kWordBytes, from += step) {
      to[0] = from[first];
      to[1] = from[second];
      to[2] = from[third];
      to[3] = from[fourth];
    }
  }

  // A multiplier, fewer channels than lanes, nothing but padding, or packed bytes that `ldm` cannot
  // read.
  [[gnu::noinline]] void compute_unusual_block(std::int32_t channel, const std::byte* block,
                                               std::byte* output) {
    if (!strip_.inside.empty()) dsp_stages_lanes(call_) ? stage_and_widen(channel) : widen(channel);
    if (!is_aligned(block)) {
      std::memcpy(call_.spare(), block, call_.schedule.block_bytes);
      block = call_.spare();
    }
    const std::int32_t channels = call_.output_channels();
    if (channels >= kLanes) {
      multiply(block, output + channel);
      return;
    }
    windows_.output_step = kLanes;
    multiply(block, staging());
    for (std::int32_t lane = 0; lane < channels; ++lane) {
      for (std::int32_t pixel = 0; pixel < strip_.pixels; ++pixel) {
        output[pixel * strip_.output_step + lane] = staging()[pixel * kLanes + lane];
      }
    }
  }

  const ConvCall& call_;
  const Strip& strip_;
  const std::int32_t triples_;
  const std::int32_t column_bytes_;
  const std::int32_t window_bytes_;
  std::byte* const last_unit_;
  WindowRoutine* const multiply_;
  WindowJob windows_;
  WideningJob widening_;
};

}  // namespace

void dsp_depthwise(const KernelCall& kernel_call) {
  const ConvCall call(kernel_call);
  for_each_strip(call, [&](const Strip& strip) {
    StripProduct product(call, strip);
    for (std::int32_t row = call.tile.rows.begin; row < call.tile.rows.end; ++row) {
      product.compute_row(row);
    }
  });
}

}  // namespace plumb::cortex_m

#endif
