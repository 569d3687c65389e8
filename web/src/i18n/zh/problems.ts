import type { Messages } from "..";
import { forRejections } from "../rejections";

export const problems: Messages["problems"] = {
  offline: { cause: "无法连接到 Quoth。", remedy: "请检查网络后重试。" },
  internal_error: { cause: "Quoth 内部出错。", remedy: "请重试；如果问题持续，请联系运维人员。" },
  database_unavailable: { cause: "Quoth 无法连接数据库。", remedy: "请稍后重试。" },
  disk_full: { cause: "服务器磁盘已满。", remedy: "请告知这台服务器的管理员。" },
  csrf: { cause: "登录状态已在其他标签页中改变。", remedy: "请重试。" },
  unauthenticated: { cause: "登录已失效。", remedy: "请重新登录。" },
  password_paused: {
    cause: "你已有一段时间未使用单点登录，密码已暂停使用。",
    remedy: "请使用单点登录。如已无法使用，请向 Quoth 的运维人员索取密码链接。",
  },
  wrong_password: { cause: "邮箱或密码不正确。", remedy: "请检查后重试。" },
  rate_limited: { cause: "尝试次数过多。", remedy: "请等几分钟再试。" },
  too_large: { cause: "内容超过了服务器允许的大小。", remedy: "请拆分后再试。" },
  organisation_disabled: { cause: "此组织已关闭提问。", remedy: "管理员可在“组织”页面中开启。" },
  share_sources_closed: {
    cause: "此回答用到了你已无权查看的来源，因此无法分享。",
    remedy: "请在新对话中重新提问，再分享新的回答。",
  },
  scope_gone: {
    cause: "此对话无法继续：其来源已被删除，或你已无权就其提问。",
    remedy: "请选择其他来源，开始新的对话。",
  },
  account_not_linked: {
    cause: "这里的来源沿用托管平台的权限，而你尚未关联那里的账号。",
    remedy: "请在账号页面关联。",
  },
  host_access_lapsed: {
    cause: "无法向托管平台确认权限，其仓库暂时关闭。",
    remedy: "平台恢复响应后会重新开放。",
  },
  scope_empty: { cause: "还没有可供提问的文本。", remedy: "请添加来源，或打开来源查看文件未被读取的原因。" },
  runtime_unavailable: { cause: "Quoth 暂时无法接受提问。", remedy: "请稍后重试。" },
  queue_full: { cause: "你排队中的问题过多。", remedy: "请等待部分完成，或将其停止。" },
  model_lacks_tools: {
    cause: "此模型未通过工具检查，不接受提问。",
    remedy: "请选择其他模型，或请运维人员重新测试，或将其回答方式改为 quick。",
  },
  entitlement_missing: {
    cause: "你的组织无权使用此模型。",
    remedy: "请用其他模型发起新提问，或联系运维人员。",
  },
  model_unavailable: { cause: "此模型不可用。", remedy: "请用其他模型发起新提问。" },
  model_not_allowed: { cause: "此模型无权读取这些来源。", remedy: "请选择其他模型，或联系知识库的管理者。" },
  reasoning_unavailable: { cause: "此模型不支持该推理强度。", remedy: "请用其他强度发起新提问。" },
  key_missing: { cause: "尚未设置模型密钥。", remedy: "请联系运维人员设置。" },
  model_unreachable: { cause: "无法连接模型服务。", remedy: "请重试；如果问题持续，请联系运维人员。" },
  model_timeout: { cause: "模型响应超时。", remedy: "请稍后重试。" },
  model_overloaded: { cause: "模型服务故障或过载。", remedy: "请稍后重试。" },
  model_rate_limited: { cause: "模型服务商正在限流。", remedy: "请一分钟后重试。" },
  model_key_rejected: { cause: "模型服务商拒绝了密钥。", remedy: "请联系运维人员更换。" },
  model_out_of_credit: {
    cause: "模型服务商的账户余额不足，或已达到消费上限。",
    remedy: "请联系运维人员充值或提高上限。",
  },
  model_access_denied: {
    cause: "服务商的网络规则或角色不允许本服务器使用该模型。",
    remedy: "请联系运维人员测试该模型。",
  },
  model_sign_in_failed: { cause: "本服务器无法登录模型所在的云。", remedy: "请联系运维人员测试该模型。" },
  model_interrupted: { cause: "模型的回复中断了。", remedy: "请稍后重试。" },
  model_cut_off: { cause: "模型的回复未完成就被截断了。", remedy: "请缩小问题范围，或选择较低的推理级别。" },
  model_declined: {
    cause: "模型或其服务商的内容过滤器拒绝回答。",
    remedy: "请换一种问法，或选择其他来源或模型。",
  },
  model_not_found: { cause: "服务商没有此模型。", remedy: "请联系运维人员检查设置。" },
  model_refused: { cause: "模型服务拒绝了请求。", remedy: "请联系运维人员检查设置。" },
  model_reply_too_large: { cause: "模型的回复过大。", remedy: "请重试；如果问题持续，请联系运维人员。" },
  memory_changed: { cause: "回答期间，有一条记忆被纠正或删除。", remedy: "请重新提问。" },
  context_overflow: { cause: "对话超出了模型的上下文长度。", remedy: "请发起新提问，或缩短问题。" },
  network_settings_invalid: { cause: "服务器的代理或证书设置无法使用。", remedy: "请联系运维人员检查设置。" },
  ...forRejections({ cause: "模型的回复无法使用。", remedy: "请重试，或用其他模型发起新提问。" }),
  path_invalid: { cause: "给出的路径不在来源之内。", remedy: "请重试。" },
  deadline_exceeded: { cause: "处理超时。", remedy: "请缩小范围后重试。" },
  interrupted: { cause: "服务器在回答过程中停止了。", remedy: "请重试。" },
  access_revoked: {
    cause: "回答过程中，你对某个来源的权限发生了变化。",
    remedy: "请基于当前可用的来源重试。",
  },
  not_retryable: { cause: "此问题无法重试。", remedy: "请以追问的方式重新提出。" },
  not_synced: { cause: "此来源尚未同步。", remedy: "请等待首次同步完成。" },
  superseded: { cause: "文档在此之后已有改动。", remedy: "请重新搜索。" },
  revision_unavailable: { cause: "该版本已不可用。", remedy: "请打开来源的最新版本。" },
  host_not_allowed: {
    cause: "该主机不是公网地址，也未被允许。",
    remedy: "请检查拼写，或在服务器上运行“quoth admin allow-host HOST”。",
  },
  source_full: { cause: "此来源的文件数已达上限。", remedy: "请新建一个来源。" },
  uploads_full: { cause: "组织的上传空间已用完。", remedy: "请删除部分文件，或联系运维人员扩容。" },
  folder_not_allowed: { cause: "该目录未被允许。", remedy: "请在列出的目录范围内选择。" },
};

export const broadProblems: Messages["broadProblems"] = {
  error: { cause: "操作未能完成。", remedy: "" },
  invalid_input: { cause: "输入有误。", remedy: "请修改后重试。" },
  not_found: { cause: "内容不存在，或你无权查看。", remedy: "" },
  forbidden: { cause: "你没有权限执行此操作。", remedy: "请联系管理员或管理者。" },
  conflict: { cause: "此操作与当前状态冲突。", remedy: "" },
  resource_exhausted: { cause: "已达到限制。", remedy: "请稍后重试。" },
  accounting_recovery: {
    cause: "某次调用的用量数据无效，或未能记录。",
    remedy: "请重试。如再次出现，请告知运维人员。",
  },
  host_credentials_rejected: {
    cause: "托管平台不接受这些凭据。",
    remedy: "凭据可能已过期或被撤销，请更换。",
  },
  host_credentials_missing: { cause: "此连接没有凭据。", remedy: "请提供新的凭据。" },
  host_denied: { cause: "凭据无权在托管平台上读取所需内容。", remedy: "请为其授予表单中列出的权限。" },
  host_organisation_not_found: {
    cause: "托管平台上找不到此组织。",
    remedy: "请检查地址、平台类型和名称，并确认令牌所有者是该组织的成员。",
  },
  host_throttled: {
    cause: "托管平台正在限制请求。",
    remedy: "如经常发生，请为 Quoth 使用专用凭据，或减少所选仓库。",
  },
  host_unreachable: { cause: "无法连接托管平台。", remedy: "请检查地址、网络和代理。" },
  host_listing_incomplete: { cause: "托管平台返回的列表不完整。", remedy: "没有删除任何内容，请重试。" },
  credits_exhausted: {
    cause: "组织的剩余积分不足。",
    remedy: "请联系运维人员充值，或使用更便宜的模型发起新提问。",
  },
  monthly_limit_reached: {
    cause: "本月限额的剩余部分不足。",
    remedy: "请让管理员提高限额，或使用更便宜的模型发起新提问。",
  },
};
