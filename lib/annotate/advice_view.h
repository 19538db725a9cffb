#pragma once

#include "advice/advice.h"
#include "base/row.h"

namespace perfsift::annotate {

void render_advice(const advice::Advice& advice, RowSink sink);

}  // namespace perfsift::annotate
