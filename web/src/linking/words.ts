import { translated } from "../i18n";
import { plural } from "../i18n/plural";

export const words = translated(
  {
    accounts: "Linked accounts",
    accountsHint:
      "You can use the repositories and pages that these hosts let your account read. Quoth keeps no token of yours.",
    notLinked: "Not linked",
    bySignOn: "Through single sign-on",
    linkedOn: (day: string) => `Linked on ${day}`,
    linkedAs: (login: string, host: string) => `Linked as ${login} at ${host}`,
    unlink: "Unlink",
    failed: "Your account was not linked",
    back: "Go back",

    permissions: "Permissions",
    follows: (host: string) => `Permissions follow ${host}`,
    checked: (when: string) => `Last confirmed: ${when}`,
    notAsked: "The host has not been asked yet",
    lapses: (minutes: number) => `If it cannot be asked, access lapses after ${plural(minutes, "minute")}`,
    untold: (count: number) =>
      `The host does not tell the readers of ${plural(count, "repository", "repositories")}`,
    untoldHint: "Linked accounts get nothing of these. The token may lack the right to list their members.",
    app: "Application for linking accounts",
    noApp: "People need one to link their accounts, unless they sign on with this host.",
    addApp: "Set up linking",
    replaceApp: "Replace",
    removeApp: "Remove",
    appHint: (host: string) =>
      `Register an OAuth application at ${host} with this callback address, and copy its id and secret here. On GitLab, give it the scope read_user.`,
    callback: "Callback address",
    clientId: "Client id",
    clientSecret: "Client secret",
    own: "Quoth’s own grants decide",
    ownHint: (host: string) => `People here may read what ${host} would not show them.`,
    useOwn: "Use Quoth’s own grants",
    useOwnWarning: (host: string) =>
      `Everyone with a role in the knowledge base gets access to all its repositories, issues and pull requests, now and in future, whatever ${host} allows. You can then narrow each source. The audit log records this.`,
    follow: "Follow the host",
    followWarning: (host: string) =>
      `Every grant made here on its sources is deleted. People then need a linked account that ${host} lets read them.`,
  },
  {
    accounts: "关联的账号",
    accountsHint: "你可以使用这些平台允许你的账号阅读的仓库和页面。Quoth 不保存你的令牌。",
    notLinked: "未关联",
    bySignOn: "通过单点登录",
    linkedOn: (day) => `关联于 ${day}`,
    linkedAs: (login, host) => `已关联 ${host} 的账号 ${login}`,
    unlink: "取消关联",
    failed: "未能关联账号",
    back: "返回",

    permissions: "权限",
    follows: (host) => `权限沿用 ${host}`,
    checked: (when) => `上次确认：${when}`,
    notAsked: "尚未向平台查询",
    lapses: (minutes) => `如无法查询，访问权限将在 ${minutes} 分钟后失效`,
    untold: (count) => `平台没有提供 ${count} 个仓库的读者`,
    untoldHint: "已关联的账号无法使用这些内容。令牌可能没有列出其成员的权限。",
    app: "用于关联账号的应用",
    noApp: "除非通过该平台单点登录，否则成员需要它才能关联账号。",
    addApp: "启用账号关联",
    replaceApp: "更换",
    removeApp: "移除",
    appHint: (host) =>
      `请在 ${host} 用此回调地址注册一个 OAuth 应用，并将其 ID 和密钥填在这里。在 GitLab 上须授予 read_user 范围。`,
    callback: "回调地址",
    clientId: "客户端 ID",
    clientSecret: "客户端密钥",
    own: "由 Quoth 自己的授权决定",
    ownHint: (host) => `这里的人可能读到 ${host} 不会向其显示的内容。`,
    useOwn: "改用 Quoth 自己的授权",
    useOwnWarning: (host) =>
      `无论 ${host} 是否允许，在该知识库中拥有角色的所有人都能访问其现有及今后的全部仓库、议题和合并请求。之后可逐个收紧。此操作会记入审计日志。`,
    follow: "沿用平台的权限",
    followWarning: (host) =>
      `在这里为其来源所做的全部授权都将删除。此后须关联 ${host} 允许阅读的账号才能访问。`,
  },
);
