/* tls.c: OpenSSL never sees a socket. It reads and writes a session's buffers through a BIO. */
#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/assert.h"
#include "base/memory.h"
#include "base/private_file.h"

#define MAX_SEALED_AT_ONCE MIB /* So that a large message does not hold up the loop. */
#define TLS_1_2_CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

struct tls {
    struct tls_files files;
    SSL_CTX *context; /* Sessions keep a replaced one alive. */
    BIO_METHOD *bridge;
    struct buffer plain;
};

struct tls_session {
    struct tls *tls;
    SSL *ssl;
    const char *protocol; /* As ALPN writes it, after its length. NULL between peers. */
    char *wanted_name;    /* Of the node that was dialled. */
    struct bytes input;
    struct buffer output;
};

/* The first error is the cause. The rest say who passed it on. */
static const char *take_error(void)
{
    unsigned long error = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return reason != NULL ? reason : "unknown error";
}

static bool has_name(const X509 *certificate, const char *name)
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    if (index < 0) {
        return false;
    }
    const ASN1_STRING *text = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
    return bytes_equal(bytes_of(ASN1_STRING_get0_data(text), (size_t)ASN1_STRING_length(text)),
                       bytes_of_string(name));
}

static int choose_protocol(SSL *ssl, const uint8_t **chosen, uint8_t *chosen_size,
                           const uint8_t *offered, unsigned offered_size, void *context)
{
    (void)context;
    const struct tls_session *session = SSL_get_app_data(ssl);
    const char *ours = session->protocol;
    bool agreed =
        ours != NULL &&
        SSL_select_next_proto((uint8_t **)chosen, chosen_size, (const uint8_t *)ours, strlen(ours),
                              offered, offered_size) == OPENSSL_NPN_NEGOTIATED;
    return agreed ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static SSL_CTX *create_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    ASSERT(context != NULL);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_cipher_list(context, TLS_1_2_CIPHERS);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    /* An encrypted key then fails to load, where OpenSSL would ask the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    /* No session is resumed, so every connection is checked against today's certificates. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    return context;
}

static bool check_loaded(int result, const char *path, struct status *status)
{
    return result == 1 ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "cannot use %s: %s", path, take_error());
}

static bool load_files(SSL_CTX *context, const struct tls_files *files, struct status *status)
{
    return check_loaded(SSL_CTX_load_verify_file(context, files->authority), files->authority,
                        status) &&
           check_loaded(SSL_CTX_use_certificate_chain_file(context, files->certificate),
                        files->certificate, status) &&
           private_file_check(files->key, status) &&
           check_loaded(SSL_CTX_use_PrivateKey_file(context, files->key, SSL_FILETYPE_PEM),
                        files->key, status) &&
           check_loaded(SSL_CTX_check_private_key(context), files->key, status);
}

/* Finds now what would otherwise show only as failed handshakes on other machines. */
static bool check_certificate(SSL_CTX *context, const struct tls_files *files,
                              struct status *status)
{
    X509 *certificate = SSL_CTX_get0_certificate(context);
    if (!has_name(certificate, files->node_name)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "%s is not a certificate for %s",
                    files->certificate, files->node_name);
    }
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(context, &chain);
    X509_STORE_CTX *check = X509_STORE_CTX_new();
    X509_STORE_CTX_init(check, SSL_CTX_get_cert_store(context), certificate, chain);
    bool valid =
        X509_verify_cert(check) == 1 ||
        FAIL(status, STATUS_INVALID_ARGUMENT, "%s is not valid under %s: %s", files->certificate,
             files->authority, X509_verify_cert_error_string(X509_STORE_CTX_get_error(check)));
    X509_STORE_CTX_free(check);
    return valid;
}

bool tls_reload(struct tls *tls, struct status *status)
{
    ERR_clear_error();
    SSL_CTX *context = create_context();
    if (!load_files(context, &tls->files, status) ||
        !check_certificate(context, &tls->files, status)) {
        SSL_CTX_free(context);
        return false;
    }
    SSL_CTX_free(tls->context);
    tls->context = context;
    return true;
}

static int read_input(BIO *bio, char *data, size_t size, size_t *taken)
{
    struct tls_session *session = BIO_get_data(bio);
    struct bytes part = bytes_take_up_to(&session->input, size);
    bytes_copy_to(data, part);
    *taken = part.size;
    BIO_clear_retry_flags(bio);
    if (*taken == 0) {
        BIO_set_retry_read(bio);
    }
    return *taken > 0;
}

static int write_output(BIO *bio, const char *data, size_t size, size_t *written)
{
    struct tls_session *session = BIO_get_data(bio);
    buffer_append(&session->output, bytes_of(data, size));
    *written = size;
    return 1;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

bool tls_open(const struct tls_files *files, struct tls **tls_out, struct status *status)
{
    struct tls *tls = NEW(struct tls);
    tls->files = *files;
    if (!tls_reload(tls, status)) {
        free(tls);
        return false;
    }
    tls->bridge = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "session");
    ASSERT(tls->bridge != NULL);
    BIO_meth_set_read_ex(tls->bridge, read_input);
    BIO_meth_set_write_ex(tls->bridge, write_output);
    BIO_meth_set_ctrl(tls->bridge, control);
    *tls_out = tls;
    return true;
}

void tls_close(struct tls *tls)
{
    SSL_CTX_free(tls->context);
    BIO_meth_free(tls->bridge);
    buffer_free(&tls->plain);
    free(tls);
}

int tls_days_left(const struct tls *tls)
{
    int days = 0;
    ASN1_TIME_diff(&days, NULL, NULL, X509_get0_notAfter(SSL_CTX_get0_certificate(tls->context)));
    return days;
}

static struct tls_session *create_session(struct tls *tls)
{
    struct tls_session *session = NEW(struct tls_session);
    session->tls = tls;
    session->ssl = SSL_new(tls->context);
    BIO *bio = BIO_new(tls->bridge);
    ASSERT(session->ssl != NULL && bio != NULL);
    BIO_set_data(bio, session);
    SSL_set_bio(session->ssl, bio, bio);
    SSL_set_app_data(session->ssl, session);
    return session;
}

struct tls_session *tls_session_accept(struct tls *tls, enum tls_service service)
{
    struct tls_session *session = create_session(tls);
    if (service == TLS_FOR_PEERS) {
        SSL_set_verify(session->ssl, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    } else {
        session->protocol = service == TLS_FOR_GRPC ? "\2h2" : "\10http/1.1";
    }
    SSL_set_accept_state(session->ssl);
    return session;
}

/* Runs for each certificate of the chain, and last for the node's own. */
static int verify_dialled_node(int valid, X509_STORE_CTX *check)
{
    const SSL *ssl = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
    const struct tls_session *session = SSL_get_app_data(ssl);
    if (valid && !has_name(X509_STORE_CTX_get0_cert(check), session->wanted_name)) {
        X509_STORE_CTX_set_error(check, X509_V_ERR_APPLICATION_VERIFICATION);
        return false;
    }
    return valid;
}

struct tls_session *tls_session_dial(struct tls *tls, const char *node_name)
{
    struct tls_session *session = create_session(tls);
    session->wanted_name = memory_copy_string(node_name);
    SSL_set_verify(session->ssl, SSL_VERIFY_PEER, verify_dialled_node);
    SSL_set_connect_state(session->ssl);
    SSL_do_handshake(session->ssl);
    return session;
}

void tls_session_free(struct tls_session *session)
{
    SSL_free(session->ssl);
    buffer_free(&session->output);
    free(session->wanted_name);
    free(session);
}

bool tls_session_is_with(const struct tls_session *session, const char *node_name)
{
    const X509 *certificate = SSL_get0_peer_certificate(session->ssl);
    return SSL_is_init_finished(session->ssl) && certificate != NULL &&
           has_name(certificate, node_name);
}

/* After a read or a write that made no progress. True if it only needs more input. */
static bool check_stalled(const struct tls_session *session, struct status *status)
{
    int error = SSL_get_error(session->ssl, 0);
    if (error == SSL_ERROR_WANT_READ) {
        return true;
    }
    if (error == SSL_ERROR_ZERO_RETURN) {
        return FAIL(status, STATUS_UNAVAILABLE, "the connection was closed");
    }
    const char *reason = take_error();
    long verdict = SSL_get_verify_result(session->ssl);
    if (verdict == X509_V_ERR_APPLICATION_VERIFICATION) {
        return FAIL(status, STATUS_UNAUTHENTICATED, "its certificate is not that of %s",
                    session->wanted_name);
    }
    return FAIL(status, STATUS_UNAUTHENTICATED, "TLS failed: %s",
                verdict == X509_V_OK ? reason : X509_verify_cert_error_string(verdict));
}

bool tls_session_open(struct tls_session *session, struct bytes sealed, struct bytes *plain,
                      struct status *status)
{
    struct buffer *opened = &session->tls->plain;
    opened->size = 0;
    session->input = sealed;
    ERR_clear_error();
    size_t size = 0;
    while (SSL_read_ex(session->ssl, buffer_reserve(opened, SSL3_RT_MAX_PLAIN_LENGTH),
                       SSL3_RT_MAX_PLAIN_LENGTH, &size) == 1) {
        opened->size += size;
    }
    session->input = BYTES_EMPTY;
    *plain = buffer_bytes(opened);
    return check_stalled(session, status);
}

bool tls_session_seal(struct tls_session *session, struct bytes *plain, struct status *status)
{
    if (plain->size == 0 || !SSL_is_init_finished(session->ssl)) {
        return true;
    }
    ERR_clear_error();
    size_t size = 0;
    if (SSL_write_ex(session->ssl, plain->data, MIN(plain->size, MAX_SEALED_AT_ONCE), &size) != 1) {
        return FAIL(status, STATUS_UNAVAILABLE, "TLS failed: %s", take_error());
    }
    *plain = bytes_skip(*plain, size);
    return true;
}

void tls_session_end(struct tls_session *session)
{
    SSL_shutdown(session->ssl);
}

struct buffer *tls_session_output(struct tls_session *session)
{
    return &session->output;
}
