// Runs every stored case through the public API, on every target that runs here.
//
// Each case is a test of its own, named after its family and itself. To run one again, and then to
// get its model and arrays as files for the command:
//
//     ops_test --gtest_filter=Golden_activation.GELU_int8_0
//     PYTHONPATH=tests python -m goldens activation --extract GELU_int8_0
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/dtype.h"
#include "core/target.h"
#include "plumb/model.h"
#include "support/stored_case.h"

namespace plumb::test {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

AssertionResult floats_agree(const std::string& got, const std::string& expected, float tolerance) {
  const auto at = [](const std::string& bytes, std::size_t index) {
    float value = 0;
    std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
    return value;
  };
  const std::size_t count = expected.size() / sizeof(float);
  float largest = 1;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isfinite(at(expected, i))) largest = std::max(largest, std::abs(at(expected, i)));
  }
  for (std::size_t i = 0; i < count; ++i) {
    const float a = at(got, i);
    const float b = at(expected, i);
    if (a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * largest) {
      continue;
    }
    return AssertionFailure() << "element " << i << " is " << a << ", not " << b;
  }
  return AssertionSuccess();
}

AssertionResult output_agrees(const TensorInfo& info, const std::string& got,
                              const StoredOutput& expected, float tolerance) {
  if (info.shape != expected.shape || got.size() != expected.bytes.size()) {
    const auto text = [](const Shape& shape) {
      return ::testing::PrintToString(std::vector(shape.begin(), shape.end()));
    };
    return AssertionFailure() << "the shape is " << text(info.shape) << " of " << name_of(info.type)
                              << ", not " << text(expected.shape);
  }
  if (scalar_type(info.type) == DType::float32) return floats_agree(got, expected.bytes, tolerance);
  const auto [a, b] = std::ranges::mismatch(got, expected.bytes);
  if (a == got.end()) return AssertionSuccess();
  return AssertionFailure() << "element " << (a - got.begin()) / size_of(info.type)
                            << " has the byte " << (*a & 0xff) << ", not " << (*b & 0xff);
}

// The error's message, or nothing once the outputs have been checked.
std::string check_run(const Model& model, Session& session, const StoredRun& run, float tolerance) {
  std::vector<std::string> results;
  for (const TensorInfo& info : model.outputs()) results.emplace_back(info.bytes, '\x5a');
  const std::vector<ConstBuffer> inputs(run.inputs.begin(), run.inputs.end());
  const std::vector<Buffer> outputs(results.begin(), results.end());
  if (const Status ran = session.run(inputs, outputs); !ran) return ran.error().message();

  EXPECT_EQ(results.size(), run.outputs.size());
  for (std::size_t k = 0; k < std::min(results.size(), run.outputs.size()); ++k) {
    EXPECT_TRUE(output_agrees(model.outputs()[k], results[k], run.outputs[k], tolerance))
        << "in output " << k;
  }
  return "";
}

// Likewise for all the runs of a case, and then for the first again after a reset.
std::string run_and_check(const StoredCase& stored, const ModelOptions& options) {
  const auto model = Model::from_bytes(stored.model, options);
  if (!model) return model.error().message();
  auto session = model->session();
  if (!session) return session.error().message();

  const StoredRun first = {stored.inputs, stored.outputs};
  std::string error = check_run(*model, *session, first, stored.tolerance);
  if (stored.later_runs.empty()) return error;
  for (std::size_t k = 0; k < stored.later_runs.size(); ++k) {
    SCOPED_TRACE("in run " + std::to_string(k + 1));
    error += check_run(*model, *session, stored.later_runs[k], stored.tolerance);
  }
  SCOPED_TRACE("after a reset");
  session->reset();
  return error + check_run(*model, *session, first, stored.tolerance);
}

// Threads make kernels compute parts of their output, and saving memory makes them stream.
std::vector<ModelOptions> options_to_try() {
  std::vector<ModelOptions> all = {{.threads = 3}, {.prefer = Preference::memory}};
  for (const Target target : kTargets) {
    if (target != Target::host && runs_here(target)) all.push_back({.target = target});
  }
  return all;
}

class Golden : public ::testing::Test {
 public:
  explicit Golden(StoredCase stored) : stored_(std::move(stored)) {}

  void TestBody() override {
    for (const ModelOptions& options : options_to_try()) {
      SCOPED_TRACE(::testing::Message()
                   << "on " << name_of(options.target) << ", with " << options.threads
                   << " thread(s), preferring "
                   << (options.prefer == Preference::speed ? "speed" : "memory"));
      const std::string error = run_and_check(stored_, options);
      if (stored_.refusal.empty()) {
        EXPECT_EQ(error, "");
      } else {
        EXPECT_THAT(error, ::testing::HasSubstr(stored_.refusal));
      }
    }
  }

 private:
  StoredCase stored_;
};

// Letters, digits and underscores, so that a filter can hold it. goldens/__main__.py does the same.
std::string test_name_of(const std::string& name) {
  std::string plain;
  for (const char letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      plain += letter;
    } else if (!plain.ends_with('_')) {
      plain += '_';
    }
  }
  if (plain.ends_with('_')) plain.pop_back();
  return plain;
}

int register_goldens() {
  int count = 0;
  for (const std::string& family : stored_families()) {
    for (const StoredCase& stored : read_family(family)) {
      if (stored.outputs.empty() && stored.refusal.empty()) continue;
      ::testing::RegisterTest(("Golden_" + family).c_str(), test_name_of(stored.name).c_str(),
                              nullptr, nullptr, __FILE__, __LINE__,
                              [stored]() -> Golden* { return new Golden(stored); });
      ++count;
    }
  }
  return count;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): tests must be registered before main.
const int kGoldenCount = register_goldens();

TEST(Goldens, AreFound) { EXPECT_GT(kGoldenCount, 1000); }

}  // namespace
}  // namespace plumb::test
