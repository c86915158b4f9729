#pragma once

// Rank 0 leads: it alone reads jobs, owns folders and logs. The other ranks follow its orders, and what goes
// wrong there comes back as their answer. So there is one account of a run, whatever the number of ranks.
#include <functional>

#include "runner/ranks/message.hpp"
#include "runner/ranks/world.hpp"

namespace gridkiln::ranks {

/// What a rank does for a crew.
class Worker {
 public:
  virtual ~Worker() = default;
  /// `answer` starts empty. May throw.
  virtual void obey(Message& order, Message& answer) = 0;
};

/// The first ranks of the world, as rank 0 sees them. There is one at a time.
class Crew {
 public:
  /// Each other rank makes its worker by `trade`; see `follow`. `own` must outlive the crew.
  Crew(World& world, int size, const std::string& trade, Worker& own);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// The ranks obey at the same time. Their answers are valid until the next order. If any has failed, it
  /// throws the first one's cause once all have answered.
  std::span<Message> ask_each(const std::function<const Message&(int rank)>& order_for);
  std::span<Message> ask_all(const Message& order) {
    return ask_each([&](int /*rank*/) -> const Message& { return order; });
  }
  /// Of any rank but 0.
  Message& ask(int rank, const Message& order);

 private:
  World& world_;
  Worker& own_;
  std::vector<Message> answers_;
};

/// The life of any rank but 0. Returns the code that it is dismissed with.
int follow(World& world, const std::function<std::unique_ptr<Worker>(const std::string& trade)>& make_worker);

void dismiss_followers(World& world, int code);

}  // namespace gridkiln::ranks
