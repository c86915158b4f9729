#include "runner/ranks/crew.hpp"

#include <array>

#include "runner/base/system/resources.hpp"

namespace gridkiln::ranks {
namespace {

enum class Subject : std::uint64_t { hire, order, release, dismissal, answer, failure };

struct Envelope {
  Subject subject = Subject::order;
  std::size_t bytes = 0;
};

void send_to(World& world, int rank, Subject subject, const Message& message = {}) {
  Envelope envelope{subject, message.bytes().size()};
  world.transfer(std::array{Transfer{Transfer::Way::send, rank, Tag::order, &envelope, sizeof envelope},
                            Transfer{Transfer::Way::send, rank, Tag::order,
                                     const_cast<char*>(message.bytes().data()), envelope.bytes}});
}

Subject receive_from(World& world, int rank, Message& message) {
  Envelope envelope;
  world.transfer(std::array{Transfer{Transfer::Way::receive, rank, Tag::order, &envelope, sizeof envelope}});
  message.clear();
  try {
    world.transfer(std::array{Transfer{Transfer::Way::receive, rank, Tag::order,
                                       message.put_bytes(envelope.bytes), envelope.bytes}});
  } catch (const std::bad_alloc& error) {
    world.abort(of_rank(world.rank(), cause_of(error)));
  }
  return envelope.subject;
}

/// Null unless the rank has failed.
std::exception_ptr await_answer(World& world, int rank, Message& answer) {
  if (receive_from(world, rank, answer) == Subject::answer) return nullptr;
  return std::make_exception_ptr(std::runtime_error(of_rank(rank, answer.next<std::string>())));
}

}  // namespace

Crew::Crew(World& world, int size, const std::string& trade, Worker& own)
    : world_(world), own_(own), answers_(size) {
  for (int rank = 1; rank < size; ++rank) send_to(world_, rank, Subject::hire, Message::of(trade));
}

Crew::~Crew() {
  for (int rank = 1; rank < std::ssize(answers_); ++rank) send_to(world_, rank, Subject::release);
}

std::span<Message> Crew::ask_each(const std::function<const Message&(int rank)>& order_for) {
  std::exception_ptr failure;
  int asked = 1;
  try {
    // Copied first: once a rank has an order to step, it waits for its neighbours.
    Message own_order = order_for(0);
    for (; asked < std::ssize(answers_); ++asked) send_to(world_, asked, Subject::order, order_for(asked));
    answers_[0].clear();
    own_.obey(own_order, answers_[0]);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  for (int rank = 1; rank < asked; ++rank) {
    const std::exception_ptr theirs = await_answer(world_, rank, answers_[rank]);
    if (!failure) failure = theirs;
  }
  if (failure) std::rethrow_exception(failure);
  return answers_;
}

Message& Crew::ask(int rank, const Message& order) {
  send_to(world_, rank, Subject::order, order);
  // One room for all, since these answers are large.
  if (const std::exception_ptr failure = await_answer(world_, rank, answers_[0]))
    std::rethrow_exception(failure);
  return answers_[0];
}

int follow(World& world, const std::function<std::unique_ptr<Worker>(const std::string&)>& make_worker) {
  std::string trade;
  std::unique_ptr<Worker> worker;
  Message order;
  Message answer;
  for (;;) {
    const Subject subject = receive_from(world, 0, order);
    if (subject == Subject::dismissal) return order.next<int>();
    if (subject == Subject::hire) order.take(trade);
    if (subject == Subject::release) worker.reset();
    if (subject != Subject::order) continue;
    Subject outcome = Subject::answer;
    try {
      answer.clear();
      if (!worker) worker = make_worker(trade);
      worker->obey(order, answer);
    } catch (const std::exception& error) {
      answer = Message::of(cause_of(error));
      outcome = Subject::failure;
    }
    send_to(world, 0, outcome, answer);
  }
}

void dismiss_followers(World& world, int code) {
  for (int rank = 1; rank < world.size(); ++rank) send_to(world, rank, Subject::dismissal, Message::of(code));
}

}  // namespace gridkiln::ranks
