// Makes views of slices, in place of copying them.
//
// A slice or a split along an outer axis is a range of adjacent bytes. A view of those takes no
// time, but keeps all of its source alive. So a slice is copied after all if a view would raise the
// peak of memory, as a small slice of a large tensor can.
#pragma once

#include "plan/workload/workload.h"
#include "plumb/model.h"

namespace plumb::plan {

// The order of the tasks is final.
void view_slices(Workload& work, Preference prefer);

}  // namespace plumb::plan
