#include "runner/ranks/world.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "kernels/device/stream.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/stop.hpp"

namespace gridkiln::ranks {
namespace {

using namespace std::chrono_literals;

constexpr auto kBeatInterval = 50ms;
/// Counted in this rank's own beats, so that a job that is suspended as a whole loses nobody.
constexpr int kMostMissedBeats = 400;
constexpr int kLastBeat = -1;

/// MPI's own waits for all ranks have no limit, and no beat is heard during them. SIGALRM ends the process.
constexpr unsigned kSecondsToStart = 300;
constexpr unsigned kSecondsToEnd = 30;
constexpr unsigned kSecondsToAbort = 3;

std::string world_of_one(const Launcher& launcher, const Mpi& mpi) {
  const char* name = mpi.is_open_mpi() ? "Open MPI" : "MPICH";
  const std::string remedy = launcher.is_srun ? fmt::format("give srun --mpi={0}, or set SLURM_MPI_TYPE={0}",
                                                            mpi.is_open_mpi() ? "pmix" : "pmi2")
                                              : fmt::format("start them with the mpiexec of {}", name);
  return fmt::format(
      "{} tasks were started, but {} ({}) makes each a world of one; {}; or name the launcher's own library "
      "in GRIDKILN_MPI_LIBRARY",
      launcher.tasks, name, mpi.file(), remedy);
}

/// Spins for a short wait, and adds a few per cent to a long one. Yielding instead would cost a whole time
/// slice wherever another thread is ready.
void pause_after(const Stopwatch& waiting) {
  const std::chrono::duration<double> waited(waiting.seconds());
  if (waited < 30us) return;
  std::this_thread::sleep_for(std::min<std::chrono::duration<double>>(waited / 32, 2ms));
}

}  // namespace

std::string of_rank(int rank, std::string_view text) { return fmt::format("rank {}: {}", rank, text); }

/// A beat is 0, the number of a stop signal, or kLastBeat.
struct World::Line {
  int rank = 0;
  int said = 0;
  int heard = 0;
  std::optional<Mpi::Request> saying = std::nullopt;
  std::optional<Mpi::Request> hearing = std::nullopt;
  bool has_left = false;
  int missed = 0;
};

World::World() {
  const Launcher launcher = find_launcher();
  catch_stop_signals();
  mpi_ = Mpi::load(launcher);
  // Without PMIx, Open MPI would end the process with a page of its own from every task.
  if (launcher.is_srun && launcher.tasks > 1 && launcher.protocol == Launcher::Protocol::unknown &&
      mpi_->is_open_mpi())
    throw MpiUnusable(world_of_one(launcher, *mpi_));
  alarm(kSecondsToStart);
  seat_ = mpi_->init();
  alarm(0);
  catch_stop_signals();  // MPICH takes SIGUSR1 for itself
  if (size() == 1 && launcher.tasks > 1) {
    mpi_->finalize();
    throw MpiUnusable(world_of_one(launcher, *mpi_));
  }
  heart_ = std::thread(&World::keep_in_touch, this);
}

World::~World() {
  is_leaving_ = true;
  heart_.join();
  alarm(kSecondsToEnd);
  mpi_->finalize();
  alarm(0);
}

bool World::reaches_memory_of(Device device) {
  const std::scoped_lock lock(mutex_);
  if (device.is_gpu() && !mpi_->is_gpu_aware()) return false;
  gpu_ = device.gpu;
  return true;
}

bool World::is_complete(Mpi::Request request) {
  const std::scoped_lock lock(mutex_);
  return mpi_->is_complete(request);
}

// Where ranks cannot read each other's memory, as in many containers, a message moves a few fragments with
// each poll, so pauses would stall it. Short pieces move side by side, and each that arrives ends the pauses.
// Too many at once would hold up each other, and the beats.
void World::transfer(std::span<const Transfer> transfers) {
  constexpr std::size_t kPieceBytes = 256 << 10;
  constexpr std::size_t kRoundBytes = 64 * kPieceBytes;
  for (std::size_t round = 0;; round += kRoundBytes) {
    std::vector<Mpi::Request> requests;
    for (const auto& [way, peer, tag, data, bytes] : transfers) {
      const std::scoped_lock lock(mutex_);
      for (std::size_t done = round; done < std::min(bytes, round + kRoundBytes); done += kPieceBytes) {
        char* const first = static_cast<char*>(data) + done;
        const auto count = static_cast<int>(std::min(kPieceBytes, bytes - done));
        requests.push_back(way == Transfer::Way::send
                               ? mpi_->send(first, count, peer, static_cast<int>(tag))
                               : mpi_->receive(first, count, peer, static_cast<int>(tag)));
      }
    }
    if (requests.empty()) return;
    for (const Mpi::Request request : requests) {
      const Stopwatch waiting;
      while (!is_complete(request)) pause_after(waiting);
    }
  }
}

void World::abort(const std::string& cause) {
  log::error("{}", cause);
  alarm(kSecondsToAbort);
  const std::scoped_lock lock(mutex_);
  mpi_->abort(1);
  _exit(1);
}

void World::trade_beats(Line& line) {
  constexpr int kTag = static_cast<int>(Tag::beat);
  const std::scoped_lock lock(mutex_);
  if (line.saying && mpi_->is_complete(*line.saying)) line.saying.reset();
  if (!line.saying && line.said != kLastBeat) {
    line.said = is_leaving_ ? kLastBeat : StopControl::signal();
    line.saying = mpi_->send(&line.said, sizeof line.said, line.rank, kTag);
  }
  while (!line.has_left) {
    if (!line.hearing) line.hearing = mpi_->receive(&line.heard, sizeof line.heard, line.rank, kTag);
    if (!mpi_->is_complete(*line.hearing)) return;
    line.hearing.reset();
    line.missed = 0;
    line.has_left = line.heard == kLastBeat;
    if (line.heard > 0 && !StopControl::is_signalled()) std::raise(line.heard);
  }
}

void World::keep_in_touch() {
  std::list<Line> lines;
  for (int other = 0; other < size(); ++other) {
    if ((other == 0) != (rank() == 0)) lines.push_back({other});
  }
  // Any call of MPI may move any message on, so this thread needs the GPU that they lie on.
  std::optional<Stream> selection;
  while (!lines.empty()) {
    try {
      if (gpu_ >= 0 && !selection) selection.emplace(Device{gpu_});
    } catch (const DeviceError& error) {
      abort(of_rank(rank(), error.what()));
    }
    for (Line& line : lines) {
      trade_beats(line);
      if (line.has_left || ++line.missed < kMostMissedBeats + (rank() > 1 ? kMostMissedBeats / 4 : 0))
        continue;  // rank 1 is the first to give up on rank 0, so that only one says so
      abort(fmt::format("rank {} has died, or cannot be reached; run the same command again to go on",
                        line.rank));
    }
    lines.remove_if([](const Line& line) { return line.has_left && line.said == kLastBeat && !line.saying; });
    if (!lines.empty()) std::this_thread::sleep_for(kBeatInterval);
  }
}

}  // namespace gridkiln::ranks
