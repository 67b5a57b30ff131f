#include "tasks/objects/calibration.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tasks/reason.h"

namespace plumb::tasks {
namespace {

using formats::ScoreTransform;

double calibrated(ScoreTransform transform, std::size_t index, double score) {
  const auto calibration =
      Calibration::parse({transform, 0.125F}, "\ufeff0.5, 2, -1\r\n\r\n1,1,0,0.25\r\n");
  return calibration->apply(index, score);
}

TEST(Calibration, AppliesTheCurveOfTheClass) {
  EXPECT_DOUBLE_EQ(calibrated(ScoreTransform::identity, 0, 0.5), 0.25);
  EXPECT_DOUBLE_EQ(calibrated(ScoreTransform::log, 2, 0.5), 1 / 3.0);
  EXPECT_DOUBLE_EQ(calibrated(ScoreTransform::logit, 2, 0.75), 0.75);
  EXPECT_NEAR(calibrated(ScoreTransform::logit, 0, 0), 0, 1e-12);
  EXPECT_NEAR(calibrated(ScoreTransform::logit, 0, 1), 0.5, 1e-12);
}

TEST(Calibration, GivesTheDefaultWithoutACurveOrBelowItsMin) {
  EXPECT_EQ(calibrated(ScoreTransform::identity, 1, 0.9), 0.125);
  EXPECT_EQ(calibrated(ScoreTransform::identity, 7, 0.9), 0.125);
  EXPECT_EQ(calibrated(ScoreTransform::identity, 2, 0.2), 0.125);
}

TEST(Calibration, NamesTheLineThatIsWrong) {
  for (const char* line : {"1,2", "1,2,3,4,5", "1;2;3", "1,2,nan", "1,2,x"}) {
    EXPECT_THAT(reason(Calibration::parse({}, concat("1,1,1\n", line))),
                testing::HasSubstr("line 2 is not"));
  }
}

}  // namespace
}  // namespace plumb::tasks
