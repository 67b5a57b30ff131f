// Which bytes of the arena and the state a kernel call touches. It serves the checker.
#pragma once

#include <cstdint>
#include <vector>

#include "plumb/result.h"
#include "program/program.h"
#include "program/shadow_arena.h"

namespace plumb::inline program {

using Pieces = std::vector<ShadowArena::Piece>;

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

// Finds the operands of one entry point. It refuses those that are misplaced or misaligned.
class Locator {
 public:
  // The state is given the addresses from here on, past those of any arena. A ring in it is taken
  // to hold its window from its first row, as if it did not turn.
  static constexpr std::int64_t kStateAddress = std::int64_t{1} << 40;

  Locator(const Program& program, const EntryPoint& entry) : program_(program), entry_(entry) {}

  // `rows` is null for a call outside a chain, which touches whole tensors. `part_offset` is as in
  // Memory. The scratch is left out.
  [[nodiscard]] Result<Footprint> footprint_of(const Layer& layer, const RowSpan* rows,
                                               std::int64_t part_offset) const;

  // Adds the pieces that hold some rows of an operand.
  Status locate(const PlacedContents& what, const RowSpan& span, std::int64_t part_offset,
                Pieces& pieces) const;

  [[nodiscard]] Status check_bounds(const ShadowArena::Piece& piece) const;

 private:
  [[nodiscard]] Result<std::int64_t> address_of(const PlacedContents& what,
                                                std::int64_t part_offset) const;
  Status locate_input(const PlacedContents& input, const RowSpan* rows, std::int64_t part_offset,
                      Pieces& reads) const;

  const Program& program_;
  const EntryPoint& entry_;
};

}  // namespace plumb::inline program
