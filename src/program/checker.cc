#include "program/checker.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "core/error.h"
#include "program/shadow_arena.h"

namespace plumb::inline program {
namespace {

using Piece = ShadowArena::Piece;
using Pieces = std::vector<Piece>;

// What every kernel is promised.
constexpr std::int64_t kScratchAlignment = 8;

std::string name_content(TensorId tensor) {
  return tensor == ShadowArena::kScratch ? "scratch" : "tensor " + std::to_string(tensor);
}

// What one kernel call touches in the arena.
struct Footprint {
  Pieces reads;
  Pieces writes;
};

// Some rows of one image of a tensor that has `height` rows in each of `images`.
struct RowSpan {
  std::int32_t image = 0;
  std::int32_t images = 1;
  Range rows = {0, 1};
  std::int32_t height = 1;
};

class ProgramChecker {
 public:
  explicit ProgramChecker(const Program& program) : program_(program) {}

  Status check() {
    const Pieces inputs = edge_pieces(program_.input_contents, program_.input_offsets);
    PLUMB_TRY(write(inputs));
    PLUMB_TRY(expect(inputs, "is an input"));
    std::int32_t next_layer = 0;
    for (const Step& step : program_.steps) {
      if (step.first_layer != next_layer || step.layer_count < 1 ||
          step.layer_count > std::ssize(program_.layers) - next_layer || step.parts < 1 ||
          (step.is_chain() ? std::ssize(step.schedules) != step.parts : step.layer_count != 1)) {
        return invalid("the step at layer ", next_layer, " is malformed");
      }
      PLUMB_TRY(step.is_chain() ? check_chain(step) : check_lone_layer(step));
      next_layer += step.layer_count;
    }
    if (next_layer != std::ssize(program_.layers))
      return invalid("layer ", next_layer, " is in no step");
    current_ = nullptr;
    if (program_.keeps_inputs) PLUMB_TRY(expect(inputs, "is an input to keep"));
    return expect(edge_pieces(program_.output_contents, program_.output_offsets), "is an output");
  }

 private:
  template <class... Parts>
  [[nodiscard]] Error fault(const Parts&... parts) const {
    if (current_ == nullptr) return invalid(parts...);
    return invalid("at operator ", current_->file_index, " (", name_of(current_->op), "), ",
                   parts...);
  }

  static Pieces edge_pieces(const std::vector<Contents>& contents,
                            const std::vector<std::size_t>& offsets) {
    Pieces pieces;
    for (std::size_t k = 0; k < contents.size(); ++k) {
      pieces.push_back(
          {contents[k].tensor, static_cast<std::int64_t>(offsets[k]), 0, contents[k].bytes});
    }
    return pieces;
  }

  [[nodiscard]] Status check_bounds(const Piece& piece) const {
    const std::int64_t end = piece.address + piece.size;
    if (piece.address >= 0 && end <= static_cast<std::int64_t>(program_.arena_bytes)) return {};
    return fault(name_content(piece.tensor), " lies at bytes ", piece.address, " to ", end,
                 ", outside an arena of ", program_.arena_bytes);
  }

  Status write(const Pieces& pieces) {
    for (const Piece& piece : pieces) {
      PLUMB_TRY(check_bounds(piece));
      arena_.write(piece);
    }
    return {};
  }

  [[nodiscard]] Status expect(const Pieces& pieces, const char* role) const {
    for (const Piece& piece : pieces) {
      PLUMB_TRY(check_bounds(piece));
      const std::optional<TensorId> intruder = arena_.find_intruder(piece);
      if (!intruder) continue;
      const std::string name = name_content(piece.tensor);
      if (*intruder == ShadowArena::kNothing)
        return fault(name, " ", role, ", but has not been written");
      return fault(name, " ", role, ", but ", name_content(*intruder), " overlaps it at offset ",
                   piece.address);
    }
    return {};
  }

  // Adds the pieces of the arena that hold some rows of an operand.
  Status locate(const Operand& operand, const Contents& contents, const RowSpan& span,
                Pieces& pieces) const {
    if (operand.base == Operand::Base::constants) {
      const bool is_inside =
          operand.offset >= 0 && std::int64_t{operand.offset} + contents.bytes <=
                                     static_cast<std::int64_t>(program_.constants.size());
      return is_inside ? Status() : fault("an operand lies outside the constants");
    }
    if (contents.bytes == 0 || span.rows.empty()) return {};
    const std::int64_t base = address_of(operand);
    const std::int32_t alignment = std::max(program_.alignment, contents.element_bytes);
    if (base % alignment != 0) {
      return fault("tensor ", contents.tensor, " is at offset ", base, ", which is not aligned to ",
                   alignment);
    }
    const std::int64_t row_bytes = contents.bytes / span.images / span.height;
    const std::int64_t origin = std::int64_t{span.image} * span.height * row_bytes;
    for (Range rest = span.rows; !rest.empty();) {
      const std::int64_t position = origin + rest.begin * row_bytes;
      const std::int32_t ring = operand.ring_rows;
      const std::int32_t count =
          ring == 0 ? rest.size() : std::min(rest.size(), ring - rest.begin % ring);
      const std::int64_t address = base + (ring == 0 ? position : rest.begin % ring * row_bytes);
      pieces.push_back({contents.tensor, address, position, count * row_bytes});
      rest.begin += count;
    }
    return {};
  }

  [[nodiscard]] std::int64_t address_of(const Operand& operand) const {
    if (operand.base == Operand::Base::arena) {
      return operand.offset + (operand.ring_rows != 0 ? part_offset_ : 0);
    }
    const auto& offsets =
        operand.base == Operand::Base::input ? program_.input_offsets : program_.output_offsets;
    return static_cast<std::int64_t>(offsets.at(operand.position)) + operand.offset;
  }

  // `rows` is null for a call outside a chain, which touches whole tensors.
  Result<Footprint> footprint_of(const Layer& layer, const RowSpan* rows) const {
    Footprint call;
    PLUMB_TRY(locate(layer.params, layer.params_contents, {}, call.reads));
    for (std::size_t k = 0; k < layer.inputs.size(); ++k) {
      const std::optional<WindowAxis>& window = layer.input_contents[k].window;
      RowSpan span;
      if (rows != nullptr && window) {
        span = {rows->image, rows->images, window->sources(rows->rows), window->input};
      } else if (layer.inputs[k].ring_rows != 0) {
        return fault("a ring is read as a whole tensor");
      }
      const std::size_t before = call.reads.size();
      PLUMB_TRY(locate(layer.inputs[k], layer.input_contents[k], span, call.reads));
      if (window && window->filter == 1 && window->stride == 1 && call.reads.size() > before + 1) {
        return fault("rows that are read one for one wrap around a ring");
      }
    }
    for (std::size_t k = 0; k < layer.outputs.size(); ++k) {
      const Operand& output = layer.outputs[k];
      if (output.base == Operand::Base::constants || output.base == Operand::Base::input) {
        return fault("an input or a constant is written");
      }
      PLUMB_TRY(locate(output, layer.output_contents[k], rows != nullptr ? *rows : RowSpan(),
                       call.writes));
      if (call.writes.size() > k + 1) return fault("written rows wrap around a ring");
    }
    return call;
  }

  Status add_scratch(const Layer& layer, Pieces& writes) const {
    const std::int64_t address = layer.scratch.offset + part_offset_;
    if (layer.scratch_bytes > 0 && address % kScratchAlignment != 0) {
      return fault("scratch is not aligned to ", kScratchAlignment);
    }
    writes.push_back({ShadowArena::kScratch, address, 0, layer.scratch_bytes});
    return {};
  }

  // The kernel may write anything before it reads anything, unless it is elementwise and in place.
  Status execute(const Layer& layer, Footprint call) {
    PLUMB_TRY(expect(call.reads, "is needed"));
    // What an earlier layer wrote of a shared output must be intact.
    for (const Piece& piece : call.writes) {
      const auto writer = first_writers_.try_emplace(piece.tensor, &layer).first;
      if (piece.tensor >= 0 && writer->second != &layer)
        PLUMB_TRY(expect({piece}, "is half written"));
    }
    PLUMB_TRY(write(call.writes));
    std::erase_if(call.reads, [&](const Piece& read) {
      return layer.elementwise && read.address == call.writes[0].address &&
             read.size == call.writes[0].size;
    });
    PLUMB_TRY(expect(call.reads, "is still being read"));
    return expect(call.writes, "is being written");
  }

  Status check_lone_layer(const Step& step) {
    current_ = &program_.layers[step.first_layer];
    PLUMB_TRY_VALUE(call, footprint_of(*current_, nullptr));
    if (step.parts > 1 && step.part_stride < current_->scratch_bytes)
      return fault("threads share scratch");
    for (std::int32_t part = 0; part < step.parts; ++part) {
      part_offset_ = std::int64_t{part} * step.part_stride;
      PLUMB_TRY(add_scratch(*current_, call.writes));
    }
    return execute(*current_, std::move(call));
  }

  Status check_chain(const Step& step) {
    std::vector<Footprint> parts(step.parts);
    for (std::int32_t part = 0; part < step.parts; ++part) {
      part_offset_ = std::int64_t{part} * step.part_stride;
      for (std::int32_t image = 0; image < program_.layers[step.first_layer].domain.images;
           ++image) {
        for (const RowCall call : step.schedules[part]) {
          PLUMB_TRY(check_row_call(step, call, image, parts[part]));
        }
      }
    }
    return check_parts_apart(parts);
  }

  Status check_row_call(const Step& step, RowCall call, std::int32_t image, Footprint& part) {
    if (call.layer >= step.layer_count) return fault("a schedule names a layer that is not there");
    current_ = &program_.layers[step.first_layer + call.layer];
    const Domain& domain = current_->domain;
    const RowSpan rows = {
        image, domain.images, {call.first_row, call.first_row + call.rows}, domain.rows};
    if (rows.rows.empty() || rows.rows.end > domain.rows || image >= domain.images) {
      return fault("a schedule names rows that are not there");
    }
    PLUMB_TRY_VALUE(footprint, footprint_of(*current_, &rows));
    PLUMB_TRY(add_scratch(*current_, footprint.writes));
    if (step.parts > 1) {
      part.reads.insert(part.reads.end(), footprint.reads.begin(), footprint.reads.end());
      part.writes.insert(part.writes.end(), footprint.writes.begin(), footprint.writes.end());
    }
    return execute(*current_, std::move(footprint));
  }

  // Parts run at once, so none may touch a byte that another writes.
  [[nodiscard]] Status check_parts_apart(const std::vector<Footprint>& parts) const {
    for (const Footprint& writer : parts) {
      ShadowArena written;
      for (const Piece& piece : writer.writes) written.write(piece);
      const auto is_written = [&](const Piece& piece) {
        return written
            .find_intruder({ShadowArena::kNothing, piece.address, piece.address, piece.size})
            .has_value();
      };
      for (const Footprint& other : parts) {
        if (&other != &writer && (std::ranges::any_of(other.reads, is_written) ||
                                  std::ranges::any_of(other.writes, is_written))) {
          return fault("one thread writes bytes that another uses");
        }
      }
    }
    return {};
  }

  const Program& program_;
  ShadowArena arena_;
  std::map<TensorId, const Layer*> first_writers_;
  const Layer* current_ = nullptr;  // The layer being checked, to which a fault is charged.
  std::int64_t part_offset_ = 0;
};

}  // namespace

Status check_program(const Program& program) { return ProgramChecker(program).check(); }

}  // namespace plumb::inline program
