// tests/e2e/emulation_checks.py runs models in the emulator, and board/ runs tests there.
#include "emulator/object_cache.h"

#include <gtest/gtest.h>

namespace plumb::test {
namespace {

TEST(ObjectKey, ChangesWithTheCompilerAndWithWhatIsIncludedAlone) {
  const firmware::SourceFiles files = {{"kernel.cc", {.includes = {"near.h"}}},
                                       {"near.h", {.includes = {"far.h"}}},
                                       {"far.h", {.includes = {"near.h"}}},
                                       {"other.h", {}}};
  const auto key_after_editing = [&](const char* edited) {
    firmware::SourceFiles changed = files;
    changed.at(edited).text = "// edited";
    return emulator::object_key("gcc", changed, "kernel.cc");
  };
  const std::string first = emulator::object_key("gcc", files, "kernel.cc");
  EXPECT_NE(emulator::object_key("clang", files, "kernel.cc"), first);
  EXPECT_NE(key_after_editing("kernel.cc"), first);
  EXPECT_NE(key_after_editing("far.h"), first);
  EXPECT_EQ(key_after_editing("other.h"), first);
}

}  // namespace
}  // namespace plumb::test
