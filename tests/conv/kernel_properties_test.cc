// Every kernel in the table against the reference. For a longer run of some kernels:
//
//   RC_PARAMS="seed=7 max_success=5000" conv_test --gtest_filter='*avx2*'
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "conv/conv_plan.h"
#include "conv/harness/kernel_check.h"
#include "conv/support/conv_case.h"
#include "core/cpu.h"
#include "kernels/table/conv.h"

namespace plumb::conv_test {

void showValue(const Recipe& recipe, std::ostream& out) {  // NOLINT: RapidCheck's name.
  out << describe(recipe);
}

namespace {

// While it lives, a touch of a guard page prints what was running before the process dies.
class CrashNote {
 public:
  explicit CrashNote(const std::string& text) {
    note() = "\ncrashed in " + text + "\n";
    previous_ = std::signal(SIGSEGV, [](int number) {
      [[maybe_unused]] const auto written = write(STDERR_FILENO, note().data(), note().size());
      std::signal(number, SIG_DFL);
    });
  }
  ~CrashNote() { std::signal(SIGSEGV, previous_); }

 private:
  static std::string& note() {
    static std::string text;
    return text;
  }

  void (*previous_)(int);
};

std::vector<const ConvKernel*> all_kernels() {
  std::vector<const ConvKernel*> kernels;
  for (table::ConvRows* const family : table::convolutions()) {
    for (const ConvKernel& kernel : family()) kernels.push_back(&kernel);
  }
  return kernels;
}

rc::Gen<Recipe> recipes_for(const ConvKernel& kernel) {
  const auto from_seed = [&kernel](std::uint64_t seed) {
    const std::optional<Recipe> recipe = accepted_recipe(kernel, seed);
    if (!recipe) throw rc::GenerationFailure("the kernel accepts no random spec");
    return *recipe;
  };
  const auto shrink = [&kernel](const Recipe& recipe) {
    std::vector<Recipe> simpler = simpler_recipes(recipe);
    std::erase_if(simpler, [&](const Recipe& r) { return !kernel.accepts(ConvCase(r).problem()); });
    return rc::seq::fromContainer(std::move(simpler));
  };
  const auto seeds = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return rc::gen::shrink(rc::gen::map(rc::gen::noShrink(seeds), from_seed), shrink);
}

class ConvKernelTest : public testing::TestWithParam<const ConvKernel*> {
 protected:
  static void SetUpTestSuite() { setenv("RC_PARAMS", "seed=1 max_success=100", /*overwrite=*/0); }
};

TEST_P(ConvKernelTest, EqualsTheReference) {
  const ConvKernel& kernel = *GetParam();
  if (!cpu_features().has_all(kernel.kernel.features)) {
    GTEST_SKIP() << "this CPU cannot run " << kernel.kernel.name;
  }
  const rc::Gen<Recipe> recipes = recipes_for(kernel);
  EXPECT_TRUE(rc::check(kernel.kernel.name, [&] {
    const Recipe recipe = *recipes;
    const CrashNote note(kernel.kernel.name + (": " + describe(recipe)));
    const std::string fault = find_fault(kernel, recipe);
    if (!fault.empty()) RC_FAIL(fault);
  }));
}

TEST_P(ConvKernelTest, IsChosenByDispatch) { EXPECT_TRUE(is_ever_chosen(*GetParam())); }

// Rows may share an entry point, so the name ends in the row's position.
std::string row_name(const testing::TestParamInfo<const ConvKernel*>& row) {
  std::string name = row.param->kernel.name;
  return name.replace(name.find("::"), 2, "_") + "_" + std::to_string(row.index);
}

INSTANTIATE_TEST_SUITE_P(Table, ConvKernelTest, testing::ValuesIn(all_kernels()), row_name);

}  // namespace
}  // namespace plumb::conv_test
