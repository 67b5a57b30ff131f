#include "kernels/random_convolutions.h"

#include <rapidcheck.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "conv/choice.h"
#include "conv/harness/kernel_check.h"
#include "conv/support/conv_case.h"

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

}  // namespace

bool passes_random_layers(const ConvKernel& row) {
  setenv("RC_PARAMS", "seed=1 max_success=100", /*overwrite=*/0);
  const rc::Gen<Recipe> recipes = recipes_for(row);
  return rc::check(row.kernel.name, [&] {
    const Recipe recipe = *recipes;
    const CrashNote note(row.kernel.name + (": " + describe(recipe)));
    const std::string fault = find_fault(row, recipe);
    if (!fault.empty()) RC_FAIL(fault);
  });
}

}  // namespace plumb::conv_test
