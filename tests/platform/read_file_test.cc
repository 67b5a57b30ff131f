#include "platform/read_file.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "in_folder.h"
#include "platform/interrupt.h"

namespace plumb::test {
namespace {

using ReadFile = InFolder;

// The content, or else the error.
std::string read_as_text(const std::filesystem::path& path) {
  const Outcome<platform::AlignedBytes> bytes = platform::read_file(path);
  if (!bytes) return bytes.error().message();
  return {reinterpret_cast<const char*>(bytes->data()), bytes->size()};
}

TEST_F(ReadFile, ReadsAPipeToItsEnd) {
  std::string sent;
  for (int i = 0; i < 50'000; ++i) sent += std::to_string(i);
  ASSERT_EQ(mkfifo(at("pipe").c_str(), 0600), 0);
  std::thread writer([&] { put("pipe", sent); });
  EXPECT_TRUE(read_as_text(at("pipe")) == sent);
  writer.join();
}

TEST_F(ReadFile, StopsWaitingForAPipeWhenInterrupted) {
  ASSERT_EQ(mkfifo(at("pipe").c_str(), 0600), 0);
  const std::fstream silent_writer(at("pipe"));
  const platform::InterruptScope scope([] { return true; });
  EXPECT_EQ(read_as_text(at("pipe")), "the call was interrupted");
}

TEST_F(ReadFile, SaysWhyItCannot) {
  EXPECT_THAT(read_as_text(at("absent")), testing::EndsWith("absent: No such file or directory"));
  EXPECT_THAT(read_as_text(at(".")), testing::EndsWith("it is a folder"));
  EXPECT_THAT(read_as_text("/dev/zero"), testing::HasSubstr("it is a device"));
}

// As cp does, the writer empties the file and fills it. A reader may come before it is full.
TEST_F(ReadFile, NeverMixesTwoVersions) {
  const std::string versions[] = {std::string(4 << 20, 'a'), std::string(4 << 20, 'b')};
  put("model", versions[0]);
  std::atomic<bool> is_copying = true;
  std::thread copier([&] {
    for (int copy = 0; copy < 20; ++copy) {
      put("model", versions[copy % 2]);
      std::this_thread::sleep_for(std::chrono::milliseconds(copy % 5));
    }
    is_copying = false;
  });
  while (is_copying) {
    const std::string text = read_as_text(at("model"));
    EXPECT_TRUE(versions[0].starts_with(text) || versions[1].starts_with(text) ||
                text.find("keeps changing") != std::string::npos);
  }
  copier.join();
  EXPECT_TRUE(read_as_text(at("model")) == versions[1]);
}

}  // namespace
}  // namespace plumb::test
