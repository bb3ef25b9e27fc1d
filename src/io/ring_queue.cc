#include <liburing.h>

#include <array>
#include <cerrno>
#include <thread>

#include "io/file_system.h"

namespace winnow {
namespace {

class RingQueue final : public ReadQueue {
 public:
  RingQueue() = default;
  RingQueue(const RingQueue&) = delete;
  RingQueue& operator=(const RingQueue&) = delete;
  ~RingQueue() override {
    if (is_open_) io_uring_queue_exit(&ring_);
  }

  bool Open() {
    io_uring_params settings{};
    settings.flags = IORING_SETUP_CQSIZE;
    settings.cq_entries = kReadsMax;
    is_open_ = io_uring_queue_init_params(kSubmittedMax, &ring_, &settings) == 0;
    // Registering fails before Linux 5.15, and a sandbox may allow a ring but not its use.
    // Where a file system cannot read without blocking, the kernel's workers bound the depth.
    std::array<unsigned, 2> workers = {kWorkersMax, 0};
    return is_open_ && io_uring_register_iowq_max_workers(&ring_, workers.data()) == 0 &&
           io_uring_enter(ring_.ring_fd, 0, 0, 0, nullptr) == 0;
  }

  std::size_t Start(std::span<const Read> reads) override {
    std::size_t started = 0;
    while (started < reads.size() && !is_broken_) {
      const std::size_t count = std::min<std::size_t>(reads.size() - started, kSubmittedMax);
      for (const Read& read : reads.subspan(started, count)) {
        io_uring_sqe* entry = io_uring_get_sqe(&ring_);
        const auto bytes = static_cast<unsigned>(read.into.size());
        io_uring_prep_read(entry, read.file->descriptor(), read.into.data(), bytes, read.offset);
        entry->user_data = read.ticket << kSizeBits | bytes;
      }
      started += Submit(count);
    }
    return started;
  }

  void Reap(bool waits, std::vector<Outcome>& outcomes) override {
    io_uring_cqe* ended = nullptr;
    if (waits) io_uring_wait_cqe(&ring_, &ended);
    while (io_uring_cq_ready(&ring_) != 0 && io_uring_peek_cqe(&ring_, &ended) == 0) {
      const auto bytes = static_cast<int>(ended->user_data & ((1U << kSizeBits) - 1));
      outcomes.push_back({ended->user_data >> kSizeBits, ended->res == bytes});
      io_uring_cqe_seen(&ring_, ended);
    }
  }

 private:
  // What is left in the ring after a failure must never reach the kernel, so that breaks it for
  // good, and reads are then made one at a time. A passing lack of memory is waited out first.
  std::size_t Submit(std::size_t count) {
    std::size_t started = 0;
    for (int pauses_left = 100; started < count && !is_broken_;) {
      const int submitted = io_uring_submit(&ring_);
      if (submitted > 0) {
        started += static_cast<std::size_t>(submitted);
      } else if ((submitted == -EAGAIN || submitted == -ENOMEM) && pauses_left-- != 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      } else {
        is_broken_ = submitted != -EINTR;
      }
    }
    return started;
  }

  static constexpr unsigned kSubmittedMax = 64;
  static constexpr unsigned kWorkersMax = 64;
  static constexpr unsigned kSizeBits = 30;

  io_uring ring_{};
  bool is_open_ = false;
  bool is_broken_ = false;
};

}  // namespace

std::unique_ptr<ReadQueue> NewRingQueue() {
  auto queue = std::make_unique<RingQueue>();
  if (!queue->Open()) return nullptr;
  return queue;
}

}  // namespace winnow
