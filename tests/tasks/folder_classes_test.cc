#include "tasks/classes/folder_classes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tasks/reason.h"

namespace plumb::tasks {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Names = std::vector<std::string>;
using Answers = std::vector<std::vector<std::size_t>>;

Outcome<FolderClasses> match(const Names& folders, const Names& labels, bool packed = false) {
  return match_classes(folders, {labels.size(), labels, packed});
}

TEST(ClassFolders, MatchAnyPartOfALabel) {
  const Names labels = {"n01 tench, Tinca tinca", "crane, bird", "crane", "sea lion"};
  EXPECT_THAT(match({"Sea_Lion", "n01", "tinca tinca", "crane", "3 sea lion"}, labels)->classes,
              ElementsAre(3, 0, 0, 2, 3));
  EXPECT_THAT(reason(match({"ox"}, {"ox", "ox"})), HasSubstr("classes 0, 1"));
}

TEST(ClassFolders, MatchWhateverTheCaseOrTheEncodingOfAccents) {
  EXPECT_THAT(match({"FE\u0301LIN", "STRASSE"}, {"Stra\u00dfe", "f\u00e9lin"})->classes,
              ElementsAre(1, 0));
  EXPECT_THAT(match({"A", "a"}, {"a", "A"})->classes, ElementsAre(1, 0));
}

TEST(ClassFolders, NumbersAreLabelsFirstAndThenIndices) {
  EXPECT_THAT(match({"1", "2"}, {"2", "1"})->classes, ElementsAre(1, 0));
  EXPECT_THAT(match_classes(Names{"10", "2"}, {11})->classes, ElementsAre(10, 2));
  EXPECT_THAT(reason(match_classes(Names{"1", "2"}, {2})), HasSubstr("from 0 to 1"));
}

TEST(ClassFolders, AreSortedOnlyIfNoneMatchesAPackedLabel) {
  EXPECT_THAT(match({"a", "b"}, {"background", "ox", "yak"}, true)->classes, ElementsAre(1, 2));
  EXPECT_THAT(reason(match({"a", "ox"}, {"ox", "yak"}, true)), HasSubstr("'a' matches no label"));
  EXPECT_THAT(reason(match({"a", "b"}, {"ox", "yak"})), HasSubstr("'a' matches no label"));
}

TEST(ClassFolders, OneTooFewAreCheckedForABackground) {
  const FolderClasses matched = *match_classes(Names{"0", "1"}, {3});
  EXPECT_TRUE(check_against_answers(matched, Answers{{0}, {1}}));
  EXPECT_THAT(reason(check_against_answers(matched, Answers{{1}, {2}})),
              HasSubstr("Give --class-offset 1"));
}

TEST(ClassFolders, APoorModelIsNotTakenForAnotherOrder) {
  const FolderClasses matched = *match_classes(Names{"a", "b", "c"}, {3});
  EXPECT_TRUE(check_against_answers(matched, Answers{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}));
  EXPECT_TRUE(check_against_answers(matched, Answers{{1}, {2}, {0}}));
  EXPECT_FALSE(check_against_answers(matched, Answers{{1, 1}, {2, 2}, {0, 0}}));
}

}  // namespace
}  // namespace plumb::tasks
