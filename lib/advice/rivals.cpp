#include "advice/rivals.h"

#include <algorithm>

namespace perfsift::advice {
namespace {

// What one thread does to the type. Each weight is a share of the type's uses.
struct ThreadUse {
  struct OfPiece {
    double used = 0;
    double written = 0;
    bool moves_on = false;
    ThreadActivity activity;
  };

  bool is_much(double weight) const { return weight >= 0.1 * total; }
  bool is_some(double weight) const { return weight >= 0.02 * total; }

  uint64_t process = 0;
  double total = 0;
  std::vector<OfPiece> pieces;
};

std::vector<ThreadUse> uses_by_thread(const Shape& shape, std::span<const Use> uses) {
  constexpr size_t most_threads = 16;
  constexpr double least_share = 0.002;
  std::map<ThreadKey, ThreadUse> by_thread;
  for (const Use& use : uses) {
    if (use.region == nullptr) continue;
    uint64_t all = 0;
    for (const auto& [key, activity] : use.region->threads) all += activity.samples;
    for (const auto& [key, activity] : use.region->threads) {
      ThreadUse& thread = by_thread[key];
      const double share = use.share * static_cast<double>(activity.samples) / static_cast<double>(all);
      thread.process = key.first;
      thread.total += share;
      thread.pieces.resize(shape.pieces.size());
      for (const Touch& touch : use.touches) {
        ThreadUse::OfPiece& piece = thread.pieces[touch.piece];
        piece.used += share * touch.chance;
        piece.written += touch.writes ? share * touch.chance : 0;
        if (share < least_share) continue;
        piece.moves_on = piece.moves_on || touch.moves_on;
        piece.activity += activity;
      }
    }
  }
  std::vector<ThreadUse> threads;
  for (auto& [key, thread] : by_thread)
    if (thread.total >= least_share) threads.push_back(std::move(thread));
  std::ranges::stable_sort(threads, std::greater(), &ThreadUse::total);
  threads.resize(std::min(threads.size(), most_threads));
  return threads;
}

class RivalGuesser {
 public:
  RivalGuesser(const Shape& shape, std::span<const Use> uses, const CacheModel& model, SameObject same_object)
      : shape_(shape), model_(model), same_object_(same_object) {
    for (const Use& use : uses)
      for (const Touch& one : use.touches)
        for (const Touch& other : use.touches)
          if (use.share * std::min(one.chance, other.chance) >= 0.02)
            together_.emplace(one.piece, other.piece);
  }

  void add(const ThreadUse& writer, const ThreadUse& user) {
    const bool may_guess =
        same_object_ == SameObject::Perhaps && !hands_over(writer, user) && !hands_over(user, writer);
    for (size_t written = 0; written < shape_.pieces.size(); ++written) {
      const ThreadUse::OfPiece& store = writer.pieces[written];
      if (!writer.is_some(store.written)) continue;
      for (size_t used = 0; used < shape_.pieces.size(); ++used) {
        const ThreadUse::OfPiece& load = user.pieces[used];
        if (used == written || !user.is_some(load.used) || !store.activity.overlaps(load.activity)) continue;
        const bool is_own =
            !user.is_some(user.pieces[written].used) && !writer.is_some(writer.pieces[used].written);
        const bool is_same_object =
            same_object_ == SameObject::Yes || (may_guess && !store.moves_on && !load.moves_on);
        const bool is_rival =
            is_apart(written, used)
                ? is_own || !together_.contains({written, used}) || is_parted_on_purpose(written, used)
                : is_own && is_same_object && writer.is_much(store.written) && user.is_much(load.used);
        if (is_rival) rivals.emplace(written, used);
      }
    }
  }

  Rivals rivals;

 private:
  // An object that goes from thread to thread moves between caches whatever its layout. A queue's buffer says
  // nothing of the queue.
  bool hands_over(const ThreadUse& from, const ThreadUse& to) const {
    for (size_t piece = 0; piece < shape_.pieces.size(); ++piece)
      if (!shape_.pieces[piece].is_array && from.is_much(from.pieces[piece].written) &&
          to.is_much(to.pieces[piece].used))
        return true;
    return false;
  }

  bool is_apart(size_t a, size_t b) const {
    return !model_.may_share_line(shape_.pieces[a].now, shape_.pieces[b].now);
  }

  bool is_parted_on_purpose(size_t a, size_t b) const {
    const std::span between =
        std::span(shape_.pieces).subspan(std::min(a, b) + 1, std::max(a, b) - std::min(a, b));
    return std::ranges::any_of(between, [&](const Piece& piece) {
      return piece.alignment >= model_.line_size() ||
             (piece.is_array && piece.label.find("pad") != std::string::npos);
    });
  }

  const Shape& shape_;
  const CacheModel& model_;
  SameObject same_object_;
  std::set<std::pair<size_t, size_t>> together_;
};

}  // namespace

Rivals guess_rivals(const Shape& shape, std::span<const Use> uses, const CacheModel& model,
                    SameObject same_object) {
  const std::vector<ThreadUse> threads = uses_by_thread(shape, uses);
  if (threads.size() < 2) return {};
  RivalGuesser guesser(shape, uses, model, same_object);
  for (const ThreadUse& writer : threads)
    for (const ThreadUse& user : threads)
      if (&writer != &user && writer.process == user.process) guesser.add(writer, user);
  return std::move(guesser.rivals);
}

}  // namespace perfsift::advice
