// How a run goes from one step to the next. Freestanding: the executors and firmware share it.
//
// Steps run in order, unless one jumps. The bodies of IF and WHILE lie among the other steps:
//
//     IF                                 WHILE
//         unless condition, to else          copy the first values
//         ...the then branch...          top:
//         always, to end                     ...the condition...
//     else:                                  unless condition, to end
//         ...the else branch...              ...the body...
//         always, to end                     always, to top
//     end:                               end:
//
// An operator that goes through a sequence uses a counted loop, whose last step is a `repeat`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bytes.h"
#include "program/chain.h"

namespace plumb::inline program {

struct Jump {
  enum class Kind : std::uint8_t {
    none,    // The step runs its kernels.
    always,  //
    unless,  // Its layer's input, a bool, is true.
    repeat,  // It adds 1 to its layer's input, an int32, and jumps while that is below `count`.
  };

  Kind kind = Kind::none;
  std::int32_t distance = 0;  // In steps, from this one. Only a loop jumps backwards, or stays.
  std::int32_t count = 0;

  [[nodiscard]] constexpr bool closes_loop() const { return kind != Kind::none && distance <= 0; }
  // Whether it ends an iteration of a WHILE. Only those can go on for ever.
  [[nodiscard]] constexpr bool ends_iteration() const {
    return kind == Kind::always && distance <= 0;
  }

  // For a `repeat`. Returns the distance to the next step.
  [[nodiscard]] std::int32_t count_turn(std::byte* counter) const {
    const std::int32_t done = load<std::int32_t>(counter) + 1;
    store(counter, 0, done);
    return done < count ? distance : 1;
  }
};

// Returns the distance to the next step. `layer` is that of the step which jumps.
template <class Operands>
[[nodiscard]] std::int32_t follow(const Jump& jump, const BasicLayer<Operands>& layer,
                                  const Memory& memory) {
  if (jump.kind == Jump::Kind::unless) {
    return *memory.readable(layer.inputs[0]) == std::byte{0} ? jump.distance : 1;
  }
  if (jump.kind == Jump::Kind::repeat) return jump.count_turn(memory.writable(layer.inputs[0]));
  return jump.distance;
}

}  // namespace plumb::inline program
