// TLS, as a layer between any door and its connections.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/result.h"
#include "net/door.h"

struct ssl_ctx_st;

namespace winnow {

// A certificate with its key. Any thread may use it.
class TlsContext {
 public:
  // Both files are PEM, and the first may go on with the certificate's chain.
  TlsContext(std::string certificate_path, std::string key_path)
      : certificate_path_(std::move(certificate_path)), key_path_(std::move(key_path)) {}

  // First, and again when the files have been renewed. A failure changes nothing.
  Result<void> Load();
  [[nodiscard]] std::shared_ptr<ssl_ctx_st> current() const;

 private:
  const std::string certificate_path_;
  const std::string key_path_;
  mutable std::mutex mutex_;
  std::shared_ptr<ssl_ctx_st> current_;
};

// Whose connections are refused without TLS. A Unix socket never needs it.
enum class TlsDemand : std::uint8_t { kNobody, kRemote, kEveryone };

class TlsDoor final : public Door {
 public:
  using Warn = std::function<void(std::string_view message)>;

  // Both must outlive it.
  TlsDoor(Door& inner, const TlsContext& context, TlsDemand demand, Warn warn)
      : inner_(inner), context_(context), demand_(demand), warn_(std::move(warn)) {}

  std::unique_ptr<Conversation> Open(Peer& peer) override;
  [[nodiscard]] std::string Refusal(std::string_view reason) const override {
    return inner_.Refusal(reason);
  }

 private:
  class Tunnel;

  Door& inner_;
  const TlsContext& context_;
  const TlsDemand demand_;
  const Warn warn_;
};

}  // namespace winnow
