// One file, several together, and a folder as a whole. tests/e2e/test_files.py adds failed writes
// and kills.
#include <gmock/gmock.h>

#include "in_folder.h"
#include "platform/files.h"
#include "platform/replace_folder.h"

namespace plumb::test {
namespace {

namespace fs = std::filesystem;
using platform::FileChange;
using WriteFile = InFolder;
using ChangeFiles = InFolder;

constexpr std::string_view kNew = "new";

TEST_F(WriteFile, FollowsALinkEvenIfItsFileIsMissing) {
  fs::create_symlink("file", at("link"));
  for (const std::string text : {"first", "second"}) {
    EXPECT_TRUE(platform::write_file(at("link"), text));
    EXPECT_EQ(contents(), (Contents{{"file", text}, {"link", text}}));
  }
}

TEST_F(WriteFile, RefusesALoopOfLinks) {
  fs::create_symlink("link", at("link"));
  EXPECT_FALSE(platform::write_file(at("link"), kNew));
  EXPECT_TRUE(fs::is_symlink(at("link")));
}

TEST_F(WriteFile, KeepsTheMode) {
  put("file", "old");
  for (const int mode : {0600, 0664, 0755, 0400}) {
    fs::permissions(at("file"), fs::perms(mode));
    EXPECT_TRUE(platform::write_file(at("file"), kNew));
    EXPECT_EQ(fs::status(at("file")).permissions(), fs::perms(mode));
  }
}

TEST_F(ChangeFiles, WritesAndRemoves) {
  put("a", "old");
  put("b", "old");
  const FileChange changes[] = {{at("a"), kNew}, {at("b"), std::nullopt}, {at("c/d/e"), kNew}};
  EXPECT_TRUE(platform::change_files(changes));
  EXPECT_EQ(contents(), (Contents{{"a", "new"}, {"c/d/e", "new"}}));
}

TEST_F(ChangeFiles, ChangesNothingIfTheLastFails) {
  put("a", "old");
  put("b", "old");
  const FileChange changes[] = {
      {at("a"), kNew}, {at("b"), std::nullopt}, {at("c/d/e"), kNew}, {at("a/f"), kNew}};
  EXPECT_FALSE(platform::change_files(changes));
  EXPECT_EQ(contents(), (Contents{{"a", "old"}, {"b", "old"}}));
  EXPECT_FALSE(fs::exists(at("c")));
}

TEST_F(ChangeFiles, RefusesTwoNamesOfOneFile) {
  fs::create_symlink("a", at("link"));
  const FileChange changes[] = {{at("a"), kNew}, {at("link"), kNew}};
  EXPECT_THAT(platform::change_files(changes).error().message(), testing::HasSubstr("one file"));
  EXPECT_EQ(contents(), Contents());
}

class ReplaceFolder : public InFolder {
 protected:
  ReplaceFolder() {
    put("out/header", "old");
    put("out/src/stale/kernel", "old");
    put("out/src/notes", "mine");
  }

  static Outcome<> replace(const fs::path& folder) {
    const FileChange changes[] = {{"header", kNew}, {"src/stale/kernel", std::nullopt}};
    return platform::replace_folder(folder, changes);
  }

  const Contents replaced = {{"out/header", "new"}, {"out/src/notes", "mine"}};
};

TEST_F(ReplaceFolder, KeepsOtherFilesAndTheFoldersMode) {
  fs::permissions(at("out"), fs::perms(02750));
  fs::create_symlink("nowhere", at("out/link"));
  const fs::file_time_type date = fs::last_write_time(at("out/src/notes"));
  EXPECT_TRUE(replace(at("out/")));
  EXPECT_EQ(contents(), replaced);
  EXPECT_FALSE(fs::exists(at("out/src/stale")));
  EXPECT_EQ(fs::read_symlink(at("out/link")), "nowhere");
  EXPECT_TRUE(fs::last_write_time(at("out/src/notes")) == date);
  EXPECT_EQ(fs::status(at("out")).permissions(), fs::perms(02750));
}

TEST_F(ReplaceFolder, FollowsALinkToIt) {
  fs::create_directory_symlink("out", at("link"));
  EXPECT_TRUE(replace(at("link")));
  EXPECT_EQ(contents(), replaced);
  EXPECT_TRUE(fs::is_symlink(at("link")));
}

TEST_F(ReplaceFolder, FollowsALinkInIt) {
  fs::rename(at("out/src"), at("elsewhere"));
  fs::create_directory_symlink("../elsewhere", at("out/src"));
  EXPECT_TRUE(replace(at("out")));
  EXPECT_EQ(contents(), (Contents{{"out/header", "new"}, {"elsewhere/notes", "mine"}}));
}

TEST_F(ReplaceFolder, LeavesTheCurrentFolderUsable) {
  const fs::path before = fs::current_path();
  fs::current_path(at("out/src"));
  EXPECT_TRUE(replace(".."));
  EXPECT_TRUE(fs::exists("notes"));
  fs::current_path(before);
  EXPECT_EQ(contents(), replaced);
}

}  // namespace
}  // namespace plumb::test
