// What the stored outputs of recurrent layers do not show: their memory, and sequences of other
// lengths.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "plumb/model.h"
#include "support/stored_case.h"

namespace plumb::test {
namespace {

// A batch-major int8 LSTM, whose input is [2, steps, 5].
const StoredCase& stored_lstm() {
  static const std::vector<StoredCase> cases = read_family("recurrent");
  return *std::ranges::find_if(cases, [](const StoredCase& stored) {
    return stored.name.starts_with("UNIDIRECTIONAL_SEQUENCE_LSTM_dtype=int8_steps=6");
  });
}

Model lstm_of(std::int32_t steps, Preference prefer = Preference::speed) {
  return *Model::from_bytes(stored_lstm().model,
                            {.prefer = prefer, .shapes = {{.shape = {2, steps, 5}}}});
}

std::string saved_state(const Model& model, const Session& session) {
  std::string state(model.saved_state_bytes(), '\0');
  EXPECT_TRUE(session.save_state(state));
  return state;
}

// The state after runs of `steps` steps each, on an input that is the same in every step.
std::string state_after(int runs, std::int32_t steps) {
  const Model model = lstm_of(steps);
  auto session = model.session();
  const std::string input(model.inputs()[0].bytes, '\x33');
  std::string output(model.outputs()[0].bytes, '\0');
  const ConstBuffer inputs[] = {input};
  const Buffer outputs[] = {output};
  for (int run = 0; run < runs; ++run) EXPECT_TRUE(session->run(inputs, outputs));
  return saved_state(model, *session);
}

TEST(Recurrent, ALongSequenceNeedsOnlyItsInputAndOutput) {
  const auto bytes_beyond_them = [](std::int32_t steps) {
    const Model model = lstm_of(steps, Preference::memory);
    return model.arena_bytes() - model.inputs()[0].bytes - model.outputs()[0].bytes;
  };
  // These lengths leave no gaps for alignment.
  EXPECT_EQ(bytes_beyond_them(64'000), bytes_beyond_them(64));
}

TEST(Recurrent, TheLengthOfASequenceAddsNoConstants) {
  EXPECT_EQ(lstm_of(64'000, Preference::memory).constant_bytes(),
            lstm_of(2, Preference::memory).constant_bytes());
}

TEST(Recurrent, ASequenceMayBeCutIntoRuns) {
  EXPECT_NE(state_after(1, 4), state_after(1, 2));
  EXPECT_EQ(state_after(2, 2), state_after(1, 4));
  EXPECT_EQ(state_after(4, 1), state_after(1, 4));
}

TEST(Recurrent, AnEmptySequenceKeepsTheState) { EXPECT_EQ(state_after(1, 0), state_after(0, 1)); }

}  // namespace
}  // namespace plumb::test
