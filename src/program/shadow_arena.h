// What each byte of an arena would hold during a run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "ir/graph.h"

namespace plumb::inline program {

class ShadowArena {
 public:
  static constexpr TensorId kNothing = -1;
  static constexpr TensorId kScratch = -2;

  // Bytes [position, position + size) of a tensor, at an address.
  struct Piece {
    TensorId tensor = kNothing;
    std::int64_t address = 0;
    std::int64_t position = 0;
    std::int64_t size = 0;
  };

  void write(const Piece& piece);

  // What lies where the piece should, if it is not all there.
  [[nodiscard]] std::optional<TensorId> find_intruder(const Piece& piece) const;

 private:
  struct Content {
    TensorId tensor = kNothing;
    std::int64_t origin = 0;  // The address of the tensor's first byte, were it whole.

    bool operator==(const Content&) const = default;
  };

  // Each entry holds up to the next one's address.
  std::map<std::int64_t, Content> contents_ = {{0, {}}};
};

}  // namespace plumb::inline program
