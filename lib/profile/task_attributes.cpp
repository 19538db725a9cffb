#include "profile/task_attributes.h"

#include "profile/session.h"

namespace perfsift::profile::task_readers {
namespace {

template <class Tag>
uint64_t packed(Id<Tag> id, int32_t tid) {
  return uint64_t{id.index()} << 32 | static_cast<uint32_t>(tid);
}

}  // namespace

uint64_t task_number(TaskId task, int32_t tid) { return packed(task, tid); }

// A thread without a name is called by its id.
uint64_t read_command(const SampleView& view) {
  return packed(view.task.name, view.task.name ? 0 : view.sample.tid);
}

uint64_t read_thread(const SampleView& view) { return packed(view.task.task, view.sample.tid); }

uint64_t read_process(const SampleView& view) {
  return packed(view.session.machine().main_thread(view.task.task), view.sample.pid);
}

NamedNumber identify_command(uint64_t number, const Session& session) {
  return {0, session.machine().name_of(NameId(number >> 32), static_cast<int32_t>(number))};
}

NamedNumber identify_task(uint64_t number, const Session& session) {
  const auto id = static_cast<int32_t>(number);
  const Machine& machine = session.machine();
  return {static_cast<uint64_t>(id), machine.name_of(machine.last_name(TaskId(number >> 32)), id)};
}

}  // namespace perfsift::profile::task_readers
