#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <system_error>

namespace winnow {
namespace {

// The earliest is the cause, and the rest are what it led to.
std::string TakeTlsError() {
  const auto code = ::ERR_get_error();
  ::ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* const reason = ::ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown error";
}

// Where a connection's records come from and go to, during a turn.
struct Wire {
  InputBuffer* in = nullptr;
  std::string* out = nullptr;
};

int ReadWire(BIO* bio, char* into, std::size_t size, std::size_t* got) {
  InputBuffer* const in = static_cast<Wire*>(::BIO_get_data(bio))->in;
  ::BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
  *got = in == nullptr ? 0 : in->text().copy(into, size);
  if (*got == 0) {
    ::BIO_set_flags(bio, BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY);
    return 0;
  }
  in->Consume(*got);
  return 1;
}

int WriteWire(BIO* bio, const char* bytes, std::size_t size, std::size_t* put) {
  try {
    static_cast<Wire*>(::BIO_get_data(bio))->out->append(bytes, size);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  *put = size;
  return 1;
}

const BIO_METHOD* WireMethod() {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* const method = ::BIO_meth_new(::BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "turn");
    if (method == nullptr) throw std::bad_alloc();
    ::BIO_meth_set_read_ex(method, ReadWire);
    ::BIO_meth_set_write_ex(method, WriteWire);
    ::BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return method;
  }();
  return kMethod;
}

}  // namespace

Result<void> TlsContext::Load() {
  const std::shared_ptr<SSL_CTX> context(::SSL_CTX_new(::TLS_server_method()), ::SSL_CTX_free);
  if (context == nullptr) return Fail(ErrorCode::kSystem, "cannot set up TLS: {}", TakeTlsError());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  ::SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);  // Tickets take no memory.
  // It would otherwise ask the terminal.
  ::SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  if (::SSL_CTX_use_certificate_chain_file(context.get(), certificate_path_.c_str()) != 1) {
    return Fail(ErrorCode::kInvalidInput, "cannot use {} as a certificate in PEM: {}",
                certificate_path_, TakeTlsError());
  }
  if (::SSL_CTX_use_PrivateKey_file(context.get(), key_path_.c_str(), SSL_FILETYPE_PEM) != 1 ||
      ::SSL_CTX_check_private_key(context.get()) != 1) {
    return Fail(ErrorCode::kInvalidInput,
                "cannot use {} as the key of {}, in PEM and with no passphrase: {}", key_path_,
                certificate_path_, TakeTlsError());
  }
  const std::scoped_lock lock(mutex_);
  current_ = context;
  return {};
}

std::shared_ptr<ssl_ctx_st> TlsContext::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

// To the connection it is the conversation, and to the conversation the connection. Until TLS
// starts, it only passes each call on.
class TlsDoor::Tunnel final : public Conversation, private Peer {
 public:
  Tunnel(const TlsDoor& door, Peer& peer)
      : door_(door), peer_(peer), inner_(door.inner_.Open(*this)) {}

  Step Advance(Turn& turn) override {
    if (may_start_unasked_ && !turn.input.text().empty()) {
      may_start_unasked_ = false;
      if (StartsLikeTls(turn.input.text())) StartTls();
    }
    if (ssl_ == nullptr) {
      const Step step = inner_->Advance(turn);
      if (ssl_ == nullptr || step != Step::kRead) return step;
    }
    // The conversation cannot see how much its client has yet to take.
    if (turn.full()) return Step::kYield;
    wire_ = {&turn.input, &turn.output};
    return AdvanceEncrypted(turn);
  }

  [[nodiscard]] bool is_mostly_quick() const override { return inner_->is_mostly_quick(); }
  [[nodiscard]] bool is_pipelined() const override { return inner_->is_pipelined(); }
  [[nodiscard]] bool is_holding() const override { return inner_->is_holding(); }
  [[nodiscard]] bool is_receiving() const override { return inner_->is_receiving(); }
  bool HoldInput(std::size_t bytes) override { return inner_->HoldInput(bytes); }
  void Interrupt() override { inner_->Interrupt(); }

  std::string Farewell(const Error& why) override {
    if (ssl_ == nullptr) return inner_->Farewell(why);
    std::string records;
    wire_ = {nullptr, &records};
    plain_output_ = inner_->Farewell(why);
    if (is_established() && Encrypt()) Shut();
    return records;
  }

 private:
  [[nodiscard]] const std::string& name() const override { return peer_.name(); }
  [[nodiscard]] Nearness nearness() const override { return peer_.nearness(); }
  TaskQueue& loop() override { return peer_.loop(); }
  void StepAside() override { peer_.StepAside(); }
  void Admit() override { peer_.Admit(); }
  void Resume() override { peer_.Resume(); }
  void Disconnect(const Error* why) override { peer_.Disconnect(why); }

  [[nodiscard]] Tls tls() const override {
    if (ssl_ != nullptr) return Tls::kOn;
    if (nearness() >= Nearness::kUnixSocket || door_.demand_ == TlsDemand::kNobody)
      return Tls::kOffered;
    const bool is_needed = door_.demand_ == TlsDemand::kEveryone || nearness() == Nearness::kRemote;
    return is_needed ? Tls::kRequired : Tls::kOffered;
  }

  void StartTls() override {
    ssl_.reset(::SSL_new(door_.context_.current().get()));
    BIO* const bio = ssl_ != nullptr ? ::BIO_new(WireMethod()) : nullptr;
    if (bio == nullptr) throw std::bad_alloc();
    ::BIO_set_data(bio, &wire_);
    ::BIO_set_init(bio, 1);
    ::SSL_set_bio(ssl_.get(), bio, bio);
    ::SSL_set_accept_state(ssl_.get());
  }

  // RFC 5929: the certificate's hash, by the function of its signature, and at least SHA-256.
  [[nodiscard]] std::string ChannelBinding() const override {
    X509* const certificate = ssl_ != nullptr ? ::SSL_get_certificate(ssl_.get()) : nullptr;
    int hash = NID_undef;
    if (certificate == nullptr) return {};
    ::X509_get_signature_info(certificate, &hash, nullptr, nullptr, nullptr);
    const EVP_MD* const function =
        hash == NID_md5 || hash == NID_sha1 ? ::EVP_sha256() : EVP_get_digestbynid(hash);
    std::string digest(EVP_MAX_MD_SIZE, '\0');
    unsigned size = 0;
    if (function != nullptr) {
      ::X509_digest(certificate, function, reinterpret_cast<unsigned char*>(digest.data()), &size);
    }
    return digest.substr(0, size);
  }

  [[nodiscard]] bool is_established() const { return ::SSL_is_init_finished(ssl_.get()) == 1; }

  Step AdvanceEncrypted(Turn& turn) {
    if (last_step_ == Step::kRead || last_step_ == Step::kPoll) {
      if (!is_established()) peer_.StepAside();
      const std::size_t before = plain_input_.text().size();
      if (!Decrypt()) return Step::kClose;
      if (last_step_ == Step::kRead && plain_input_.text().size() == before) {
        return has_input_ended_ ? Shut() : Step::kRead;
      }
    }
    Turn plain(plain_input_, plain_output_, turn.start());
    last_step_ = inner_->Advance(plain);
    if (!Encrypt()) peer_.Disconnect();  // Not kClose, since the conversation may be waiting.
    const bool ends = last_step_ == Step::kClose || (last_step_ == Step::kRead && has_input_ended_);
    return ends ? Shut() : last_step_;
  }

  bool Decrypt() {
    ::ERR_clear_error();
    while (!has_input_ended_) {
      const std::span<char> room = plain_input_.Room();
      std::size_t got = 0;
      if (::SSL_read_ex(ssl_.get(), room.data(), room.size(), &got) == 1) {
        plain_input_.Filled(got);
        continue;
      }
      const int state = ::SSL_get_error(ssl_.get(), 0);
      if (state == SSL_ERROR_WANT_READ) break;
      has_input_ended_ = true;
      if (state == SSL_ERROR_ZERO_RETURN) break;
      door_.warn_(fmt::format("TLS with {} failed: {}", name(), TakeTlsError()));
      return false;
    }
    return true;
  }

  bool Encrypt() {
    if (plain_output_.empty()) return true;
    std::size_t put = 0;
    const bool is_written =
        ::SSL_write_ex(ssl_.get(), plain_output_.data(), plain_output_.size(), &put) == 1;
    if (!is_written) ::ERR_clear_error();
    plain_output_.clear();
    if (plain_output_.capacity() > Turn::kOutputBytes / 4) plain_output_.shrink_to_fit();
    return is_written;
  }

  Step Shut() {
    if (::SSL_shutdown(ssl_.get()) < 0) ::ERR_clear_error();
    return Step::kClose;
  }

  const TlsDoor& door_;
  Peer& peer_;
  Wire wire_;
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_{nullptr, ::SSL_free};
  bool may_start_unasked_ = !door_.inner_.negotiates_tls();
  bool has_input_ended_ = false;
  Step last_step_ = Step::kRead;
  InputBuffer plain_input_;
  std::string plain_output_;
  const std::unique_ptr<Conversation> inner_;  // Last, since it uses the rest.
};

std::unique_ptr<Conversation> TlsDoor::Open(Peer& peer) {
  return std::make_unique<Tunnel>(*this, peer);
}

}  // namespace winnow
