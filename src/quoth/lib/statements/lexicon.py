"""What the detector knows of English and Chinese words. An underscore is a space."""

# Each line is one meaning. These name what a value measures, so they weigh most.
ATTRIBUTES = """
    budget budgeted funding funded allocate allocation earmark set_aside investment invest 预算 经费 拨款 \
        投资 投入 资金 总投资
    price cost fee charge priced pricing pay billed sell retail worth admission ticket tuition fare 价格 \
        售价 定价 费用 收费 单价 价钱 收取 学费 票价 报价 成本 费 价
    revenue sales turnover income 营收 收入 营业额 销售额 营业收入
    profit earnings 利润 盈利 净利润
    spent spending expenditure 支出 花费 已使用
    salary wage compensation 工资 薪资 薪酬 月薪 年薪 底薪 薪水
    allowance stipend subsidy per_diem reimburse reimbursement reimbursable expense claim 补贴 津贴 补助 报销
    deposit down_payment 押金 定金 保证金 首付
    rent rental lease 租金 房租 月租 租赁 租期 租约
    bonus reward award prize 奖金 奖励
    penalty fine 罚款 违约金 罚金 滞纳金
    discount percent_off 折扣 优惠 打折
    tax vat 税率 税
    interest apr 利率 利息
    commission 佣金 提成
    start first_day begin began begun commence reopen kickoff kick_off kicks_off open opening effective take_effect \
        takes_effect into_effect into_force 开始 启动 开工 生效 施行 起施行 实施 开幕 开业 开放 开学 动工 \
        开门 起执行
    launch release ship go_live goes_live went_live going_live golive rollout roll_out rolls_out rolled_out \
        debut general_availability generally_available ga cutover cut_over publish 上线 发布 推出 上市 发售 \
        投产 通车 开通 开园 发行 首发
    end deadline last_day due close closing finish complete completion conclude cutoff later_than wrap_up wraps_up \
        截止 最后一天 结束 完成 完工 建成 竣工 闭幕 关闭 最迟 最晚
    expire expiry expiration valid validity lifetime ttl lifespan lapse 有效期 过期 失效 到期 期满 有效 届满
    retire sunset decommission discontinue shut_down shutdown switch_off turned_off eol 下线 停用 退役 停止 \
        停服 关停
    founded establish incorporated 成立 创立 创办 创建 建立 始建 建于
    born birth 出生 生于
    died death 去世 逝世
    signed signing 签署 签订 签约
    freeze frozen 冻结 封版
    held take_place takes_place took_place happen 举行 举办 召开
    retain retention keep kept stored preserve purge delete deletion erase archive 保留 保存 留存 存放 删除 \
        清除 清理
    timeout time_out times_out timed_out idle inactivity inactive 超时 无操作 空闲 闲置
    employee staff hire headcount people person workforce employ personnel member colleague fte 员工 人员 \
        职工 人数 雇员 成员 职员 在职 编制
    attendee participant guest delegate attendance attend visitor 名额 参会 参加 与会 出席 参与 嘉宾
    capacity seat accommodate hold 容纳 容量 座位 产能
    vacation annual_leave paid_leave pto holiday time_off days_off 年假 年休假 休假 带薪假
    notice notify notification advance ahead 提前 通知
    probation probationary trial 试用期 试用
    warranty guarantee 保修期 质保期 保修 质保
    refund return money_back 退款 退货 退换 无理由
    uptime availability 可用性 可用率
    respond response reply acknowledge answer 响应 回复 答复
    resolve resolution fix patch remediate 解决 修复
    rotate rotation change renew renewal reset 轮换 更换 修改 更改 续约
    retry retries attempt tries 重试 尝试
    lock lockout 锁定
    backup back_up backed_up snapshot 备份 快照
    deliver delivery shipping arrive arrival dispatch 交付 交货 送达 配送 发货 到货
    weight weigh 重量 质量 车重 机重 自重 重达 净重 载重
    height tall 高度 海拔
    width wide 宽度
    depth deep 深度
    area floor_space 面积 占地
    population inhabitant resident 人口 居民
    latency delay 延迟 时延
    storage disk space quota 存储 空间 配额 磁盘
    memory ram 内存
    battery 电池 充满电 续航
    temperature 温度
    port listen 端口 监听
    password passphrase passcode 密码 口令
    approve approval sign_off authorise authorize 审批 批准 核准
    payment payable paid invoice settle payroll payday 付款 支付 结算 账期 发放
    increase grow grew growth rise rose 增长 增幅 上涨 增加
    decrease decline fell drop reduction 下降 减少 降低
    dose dosage 剂量
    margin 毛利率 利润率
"""
SYNONYMS = """
    customer client buyer shopper subscriber 客户 顾客 消费者 买家
    user account 用户 账号 账户 帐号
    supplier vendor provider 供应商 供货商
    engineer developer 工程师 开发人员
    student pupil learner enrol enroll enrolment enrollment 学生 学员 招生
    request call rps qps 请求 调用
    hotel lodging accommodation 酒店 住宿
    meal food dinner lunch 餐饮 伙食 用餐 餐费 餐
    travel trip 差旅 出差
    file attachment 文件 附件
    log logging 日志
    server node worker machine host instance 服务器 节点 实例 机器
    replica copy copies 副本
    database db 数据库
    postgres postgresql
    java jdk
    kubernetes k8s
    login log_in sign_in logon signin 登录
    session logged_out signed_out 会话
    token 令牌
    key credential secret 密钥
    contract agreement 合同 协议 合约
    meeting standup stand_up sync 会议 例会
    conference summit 大会 峰会
    office headquarters hq 办公室 总部
    store shop outlet branch 门店 店铺 网点
    warehouse depot 仓库
    factory plant 工厂
    vehicle car truck van fleet 车辆
    laptop computer notebook 电脑 笔记本
    equipment device hardware 设备
    remote remotely home wfh 远程 居家
    training course learning 培训 课程
    register registration sign_up signup application apply 报名 注册 申请
    submit submission filed hand_in 提交 递交
    buy purchase order procurement 购买 采购 订单 下单
    cancel cancellation terminate termination resign resignation 取消 终止 解除 离职 辞职
    migrate migration move relocate relocation 迁移 搬迁
    renovation refurbishment refit remodel 装修 改造 翻新
    audit review inspection inspect assessment 审计 审查 评审 检查 巡检
    maintenance serviced 维护 保养 检修
    incident outage downtime offline unavailable disruption 故障 事故 中断
    fail failure unsuccessful wrong incorrect 失败 错误 输错
    character char 字符
    concurrent simultaneous parallel 并发 同时
    connection 连接
    test testing 测试
    team squad crew 团队 小组
    marketing campaign advertising 营销 推广 市场
    item goods merchandise 商品 货物
    parking 停车 车位
    insurance coverage 保险
    version revision rev edition 版本 版本号
    term duration lasts lasted span 期限 时长 为期 历时 持续 耗时
    booking reservation book 预约 预订
    moq minimum_order 起订 起订量
    api endpoint 接口
    referral refer 内推
    satisfaction satisfied 满意 满意度 满意率
"""
# Each line is one aspect, with bars between choices that exclude each other.
CONTRASTS = """
    tier: basic starter 基础版 入门版 | pro professional 专业版 | enterprise 企业版 | premium 高级版 旗舰版 \
        | free_plan free_tier 免费版 | standard_plan standard_tier 标准版 | team_plan 团队版 | \
        business_plan 商业版 | 个人版 personal_plan | gold 金卡 黄金 | silver 银卡 白银 | bronze | platinum \
        白金 铂金 | lite | mini
    region: eu europe european emea 欧洲 欧盟 | usa united_states america american 美国 北美 | uk \
        united_kingdom britain 英国 | apac asia 亚太 | canada canadian 加拿大 | germany german 德国 | \
        france french 法国 | japan 日本 | china 中国 | india 印度 | australia 澳大利亚 | singapore 新加坡 | \
        华东 | 华南 | 华北 | 华中 | 西南 | 西北 | 东北
    city: beijing 北京 | shanghai 上海 | guangzhou 广州 | shenzhen 深圳 | hangzhou 杭州 | chengdu 成都 | \
        武汉 | 南京 | 苏州 | 西安 | 重庆 | 天津 | 长沙 | 青岛 | 厦门 | 合肥 | 郑州 | 宁波 | hong_kong 香港 \
        | london 伦敦 | berlin 柏林 | paris 巴黎 | new_york 纽约 | tokyo 东京
    side: north northern 北区 | south southern 南区 | east eastern 东区 | west western 西区
    reach: domestic 国内 境内 | international overseas abroad 国际 海外 境外 国外
    environment: production prod 生产环境 正式环境 | staging 预发 预发布 | sandbox dev test_environment \
        测试环境 开发环境 沙箱
    maturity: alpha | beta 公测 | pilot 试点 内测 | launch_publicly public_launch general_availability \
        正式上线 正式发布
    hours: full_time 全职 正式员工 | part_time 兼职 | contractor 外包 | intern 实习生
    rank: junior 初级 | senior 高级 资深
    age: adult 成人 | child children kid 儿童
    degree: undergraduate 本科 本科生 | postgraduate graduate 研究生 硕士
    leave: vacation annual_leave pto 年假 年休假 | sick 病假 | maternity 产假 | paternity 陪产假 | parental \
        育儿假 | bereavement 丧假 | 婚假 | 事假
    service: standard_shipping standard_delivery 普通快递 标准配送 | express expedited overnight 加急 特快
    days: weekday 平日 | weekend 周末
    season: spring 春季 | summer 夏季 | autumn 秋季 | winter 冬季
    access: read 读取 | write 写入
    direction: upload inbound ingress 上传 上行 | download outbound egress 下载 下行
    stay: check_in 入住 | check_out 退房
    strictness: soft | hard
    basis: gross 税前 含税 | net 税后 不含税
    outcome: target goal forecast projected 目标 | achieved measured 实际 实测
    need: recommended recommend 推荐 建议 | minimum 最低
    statistic: average mean 平均 | median p50 中位数 | p95 | p99 | peak 峰值
    recovery: rto recovery_time 恢复时间 | rpo recovery_point 恢复点
    grant: access_token 访问令牌 | refresh_token 刷新令牌
    backup: incremental 增量 | full_backup 全量
    severity: critical 严重 紧急 | high_severity high_priority 高危 | medium 中危 | low_severity low_priority 低危
    platform: ios iphone | android 安卓 | windows | macos | linux
    entry: early_bird 早鸟 | regular_price regular_ticket regular_registration 原价
    zone: utc gmt | cet cest | est edt | pst pdt | 北京时间
    comparison: 同比 | 环比
"""
# Attributes that cannot be the same thing, for each unit.
EXCLUSIVE = {
    "money": "budget | revenue | profit | spent | salary | deposit | bonus | penalty | discount | tax",
    "day": "start launch held founded | end expire retire | born | died | signed | freeze",
    "clock": "start | end",
    "seconds": "respond | resolve | notice | warranty | probation",
    "metres": "height | width | depth",
    "bytes": "storage | memory",
    "percent": "increase | decrease | uptime | tax | discount | margin",
}
UPPER_LIMIT = (
    "max maximum limit cap capped ceiling largest longest 上限 最多 最大 最高 最长 限额 限制 封顶 限"
)
LOWER_LIMIT = "min minimum smallest shortest 下限 最少 最小 最低 最短"

# These say little about a subject, and are never names.
WEAK = """
    project programme program plan policy guide handbook manual note overview summary report update faq memo
    document doc readme draft final spec specification brief minutes agenda announcement email newsletter page wiki
    detail information info general introduction internal reference checklist runbook procedure process guideline
    rule status section table sheet slide proposal roadmap schedule scheduled timeline milestone fact figure
    company organisation organization business service system product platform department tool app
    total overall amount number count value size length long period time date day week month year hour
    window rate level standard default setting configuration config parameter metric description name type
    new current existing latest main full single whole entire old first last next annual monthly weekly daily yearly
    require requirement need support allow use run work provide offer include cover give get receive take make
    expect estimate confirm agree decide set stand reach remain contain consist eligible entitled accept available
    automatically data subject question onboarding welcome help quick finance hr legal operations ops engineering
    security management board executive sla terms condition base unit official officially
    result method conclusion background example problem news newsletter letter charter glance ltd inc llc much many thing way
    项目 计划 方案 政策 制度 规定 办法 手册 指南 说明 概述 简介 介绍 总结 报告 纪要 公告 文档 须知 细则 \
        规范 流程 常见问题
    公司 企业 集团 部门 系统 平台 产品 服务 业务 工作 管理 情况 内容 信息 事项 数据 标准 要求 配置 参数 \
        指标 默认 设置
    总额 总计 合计 总数 金额 数量 大小 长度 时间 日期 周期 年度 规模 比例 正式 支持 使用 提供 运行 采用
    自动 预计 安排 享受 享有 允许
    入职 新人 客服 知识库 运维 财务 行政 人事 汇报 周报 月报 简报 新闻 备忘 提醒 问答 话术 概况 摘要 要点 \
        清单 交接 邮件
    单个 单次 整体 全部 进度 名称 数值 备注 新
"""
IGNORED = """
    all every per only just now currently still already always usually typically normally generally must may not no
    up out off over under more most less least one other same own very well again once please approximately around
    roughly nearly almost exactly however therefore thus until till since across against ago yet go goes going come
    comes came become put say says said remember reminder hi hello thanks dear everyone anyone ll re ve don doesn
    cannot like above below exceed later earlier newer higher today md txt rst pdf docx html xlsx pptx csv yes
    got took made given taken anything something via following plus re fw am pm annually
    monday tuesday wednesday thursday friday saturday sunday hourly quarterly night nightly
    的 了 是 为 在 于 将 已 已经 和 与 及 或 等 都 均 也 并 而 但 请 需 需要 须 必须 应 应当 应该 可 可以 \
        能够 会在 不得 不能 不
    我们 我 你 您 他们 大家 各位 本 本次 此次 这次 该 这 其 其中 此 各 每 所有 目前 当前 现在 现有 现 共 \
        共有 共计 一共 总共 总
    有 拥有 约 大约 左右 以上 以下 以内 之内 内 之前 之后 前 后 起 至 到 从 自 由 对 向 按 按照 根据 通过 \
        经 被 把 个 达 达到
    超过 至少 少于 低于 高于 进行 定于 定在 定为 确定 设为 设定 调整 统一 一律 一次 即 则 就 还 仍 只 仅 \
        如果 关于 以及 时
    每天 每日 每月 每年 每周 每人 每位 每名 每个 每次 每晚 每秒 每分钟 每小时 今年 上午 下午 晚上 凌晨 早上 \
        人民币 整 多少 多久
"""
# Each would share a stem with a word of another meaning.
UNSTEMMED = """
    founded signed signing stored filed serviced production staging international windows marketing logging \
        sales reading
    incorporated accommodation shipping opening effective lasts lasted
"""
