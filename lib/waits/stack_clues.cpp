#include "waits/stack_clues.h"

#include <algorithm>

#include "base/text.h"

namespace perfsift::waits {
namespace {

using profile::CpuMode;
using FrameRole = StackClues::Role;

// Functions, with blanks between and without leading underscores. A star stands for any ending. Each kind
// has several levels of its calls listed, since versions of Linux and compilers inline different ones.
template <class Meaning>
struct Functions {
  Meaning meaning;
  std::string_view names;
};

constexpr Functions<Wait> kernel_waits[] = {
    {Wait::Lock,
     "futex_wait_multiple futex_sleep_multiple mutex_lock* rwsem_down* percpu_rwsem_wait down_common "
     "do_semtimedop locks_lock_inode_wait flock_lock_inode_wait do_lock_file_wait fcntl_setlk"},
    {Wait::Futex, "futex_wait futex_wait_queue* futex_wait_requeue_pi futex_lock_pi do_futex"},
    {Wait::Timer, "do_nanosleep hrtimer_nanosleep* alarm_timer_nsleep* timerfd_read* msleep* usleep_range*"},
    {Wait::Pipe, "pipe_read pipe_write pipe_wait* anon_pipe_* fifo_pipe_* fifo_open wait_for_partner"},
    {Wait::Socket,
     "sk_wait_data sk_stream_wait_* skb_wait_for_more_packets sock_alloc_send_pskb sock_read_iter "
     "sock_write_iter sock_recvmsg sock_sendmsg inet_csk_accept inet_stream_connect unix_stream_* "
     "unix_dgram_* unix_accept unix_wait_for_peer tcp_recvmsg* tcp_sendmsg* sys_recv* sys_send* sys_accept* "
     "sys_connect*"},
    {Wait::Poll, "do_poll do_sys_poll do_select core_sys_select ep_poll do_epoll_wait poll_schedule_timeout"},
    {Wait::Child, "do_wait kernel_wait4 kernel_waitid wait_for_vfork_done kernel_clone do_fork"},
    {Wait::Disk,
     "io_schedule* bit_wait_io folio_wait_* wait_on_page_* wait_on_buffer submit_bio_wait blk_* jbd2_* "
     "xlog_* balance_dirty_pages* wb_wait_for_completion vfs_fsync* do_fsync ext4_sync_file ksys_sync"},
    {Wait::PageFault, "handle_mm_fault do_page_fault exc_page_fault do_user_addr_fault"}};

// The C library's, for stacks that have no kernel frames. Its read() and write() could be anything.
constexpr Functions<Wait> library_waits[] = {
    {Wait::Futex,
     "futex_wait futex_abstimed_wait* lll_lock_wait* pthread_mutex_* pthread_cond_* pthread_rwlock_*"},
    {Wait::Timer, "nanosleep clock_nanosleep usleep sleep"},
    {Wait::Socket, "accept accept4 connect recv recvfrom recvmsg send sendto sendmsg"},
    {Wait::Poll, "poll ppoll select pselect epoll_wait epoll_pwait*"},
    {Wait::Child, "wait4 waitid waitpid vfork"},
    {Wait::Disk, "fsync fdatasync sync"}};

constexpr Functions<FrameRole> kernel_roles[] = {
    {FrameRole::Scheduler,
     "schedule schedule_* preempt_schedule* cond_resched* context_switch finish_task_switch perf_trace_* "
     "traceiter_sched_switch perf_event_task_sched_out io_schedule* wait_woken futex_do_wait irqentry_exit* "
     "raw_irqentry_exit* dynamic_irqentry_exit* exit_to_user_mode* syscall_exit_to_user_mode* asm_sysvec_* "
     "sysvec_* asm_common_interrupt common_interrupt"},
    {FrameRole::TimerExpiry, "hrtimer_wakeup hrtimer_run_queues call_timer_fn process_timeout run_timers"},
    {FrameRole::LocalDelivery, "process_backlog"},
    {FrameRole::Transmission, "dev_queue_xmit ip_finish_output2 ip6_finish_output2"},
    {FrameRole::InterruptExit, "irq_exit* hardirq_exit"}};

// Without what compilers and libraries add: "__GI___poll", "do_poll.constprop.0", "poll@@GLIBC_2.2.5".
std::string_view bare_name(std::string_view name) {
  for (const std::string_view prefix : {"GI_", "libc_", ""}) {
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name.substr(0, name.find_first_of(".@"));
}

template <class Meaning, size_t count>
Meaning meaning_of(std::string_view name, const Functions<Meaning> (&table)[count], Meaning otherwise) {
  const auto matches = [&](std::string_view listed) {
    return listed.ends_with('*') ? name.starts_with(listed.substr(0, listed.size() - 1)) : name == listed;
  };
  for (const auto& [meaning, names] : table)
    if (std::ranges::any_of(split(names, ' '), matches)) return meaning;
  return otherwise;
}

StackClues::Clue read_clue(const profile::Location& location) {
  const profile::Place place = find_place(location);
  if (!has_name(place)) return {.is_known = true};
  const std::string_view name = bare_name(place.symbol->raw_name);
  if (location.mode == CpuMode::Kernel)
    return {meaning_of(name, kernel_waits, Wait::Unknown), meaning_of(name, kernel_roles, FrameRole::None),
            true, true};
  return {meaning_of(name, library_waits, Wait::Unknown), FrameRole::None, true, true};
}

}  // namespace

StackClues::Clue StackClues::clue_of(const profile::FrameAddress& frame) {
  const profile::LocationId location = resolver_.locate(frame);
  if (location.index() >= by_location_.size()) by_location_.resize(2 * size_t{location.index()} + 1);
  Clue& clue = by_location_[location.index()];
  if (!clue.is_known) clue = read_clue(resolver_[location]);
  return clue;
}

// The innermost function that is known decides, but all that happens within a page fault is that fault.
StackClues::AtSwitch StackClues::at_switch() {
  AtSwitch found;
  bool has_kernel_names = false;
  size_t depth = 0;
  for (const profile::FrameAddress& frame : resolver_.recorded_stack()) {
    if (frame.mode() != CpuMode::Kernel) break;
    const Clue clue = clue_of(frame);
    has_kernel_names = has_kernel_names || clue.has_name;
    if (found.wait == Wait::Unknown || clue.wait == Wait::PageFault) found.wait = clue.wait;
    if (clue.role == Role::Scheduler && found.scheduler_frames == depth) ++found.scheduler_frames;
    ++depth;
  }
  if (has_kernel_names) return found;
  const std::span<const profile::FrameAddress> frames = resolver_.stack(SIZE_MAX);
  if (depth < frames.size()) found.wait = clue_of(frames[depth]).wait;
  return found;
}

Waker::Kind StackClues::in_interrupt() {
  bool is_delivering = false;
  for (const profile::FrameAddress& frame : resolver_.recorded_stack()) {
    if (frame.mode() != CpuMode::Kernel) break;
    const Role role = clue_of(frame).role;
    if (role == Role::TimerExpiry) return Waker::Kind::Timer;
    if (role == Role::InterruptExit) break;
    if (role == Role::Transmission && is_delivering) return Waker::Kind::Thread;
    is_delivering = is_delivering || role == Role::LocalDelivery;
  }
  return Waker::Kind::Interrupt;
}

}  // namespace perfsift::waits
