#include "platform/disk_cache.h"

#include "core/hash.h"
#include "in_folder.h"

namespace plumb::test {
namespace {

using DiskCache = InFolder;

// The values that FNV's authors publish.
static_assert(hash_of("foobar") == 0xbf9cf968U);
static_assert(hash_of<std::uint64_t>("foobar") == 0x85944171f73967e8U);

TEST_F(DiskCache, FindsAValueByItsKindAndKey) {
  platform::DiskCache(at("cache")).keep("kind", "key", "two\nlines");
  const platform::DiskCache cache(at("cache"));
  EXPECT_EQ(cache.find("kind", "key"), "two\nlines");
  EXPECT_FALSE(cache.find("kind", "other"));
  EXPECT_FALSE(cache.find("other", "key"));
  EXPECT_EQ(std::filesystem::status(at("cache")).permissions(), std::filesystem::perms::owner_all);
}

TEST_F(DiskCache, MissesADamagedValue) {
  const platform::DiskCache cache(at("cache"));
  cache.keep("kind", "key", "value");
  const auto [file, entry] = *contents().begin();
  for (const std::string& damaged :
       {entry + "!", entry.substr(0, entry.size() - 1), std::string()}) {
    put(file, damaged);
    EXPECT_FALSE(cache.find("kind", "key")) << damaged;
  }
}

TEST_F(DiskCache, KeepsNothingWithoutAFolder) {
  put("file", "");
  for (const std::string& folder : {std::string(), at("file/cache").string()}) {
    const platform::DiskCache cache(folder);
    cache.keep("kind", "key", "value");
    EXPECT_FALSE(cache.is_writable());
    EXPECT_FALSE(cache.find("kind", "key"));
  }
}

}  // namespace
}  // namespace plumb::test
