"""Word lists for letter case: mostly counted in the training articles, then pruned and added to."""

from .text import WORD

# Nearly always in capitals. Those with no vowel need no list.
ACRONYMS = frozenset(
    WORD.findall(
        """AA AAA AAP AARP ABC ABVP ACA ACC ACL ACLU ADB ADHD ADP AFC AFP AG AHCA AI AIADMK AIG AIIMS AIMIM ALDS ALS
        AMD AMU ANC ANSA AOC AOL AP API ASEAN ATA ATF ATK ATM ATP AUMF AWS BAFTA BAMN BBA BCCI BMI BPI BSA BYU CAA
        CBI CBO CCI CEA CEO CES CFO CGI CIA CMA CNET COO COVAX COVID CPAC CSA CSI CTO DACA DCA DCGI DEA DEI DGCA DIY
        DNA DOD DOJ DOMA DUI DUP EA EC ECB EDT EEOC EFF EMI EMS EPA ESA ESPN EU EV FAA FAO FARC FBI FCA FDA FDI FDIC
        FDNY FEC FEMA FIA FIFA FINA FISA FOIA FSA GAO GE GOP GPU GRU HBO HIV HSDPA HUD IAAF IAEA IAF IAS IBM ICANN
        ICBM ICC ICICI ICJ ICT ICU ID IDF IEA IED IG IGN IHME II III IIT ILP IMD IMF INSEE IOC IOM IOU IP IPC IPCC
        IPL IPO IPS IPTV IQ IRA IRB IRGC IRNA IRS ISIL ISIS ISRO ISS ITF ITT ITV IUCN IV IVF IX JCPOA JNU JNUSU JSOC
        KCNA KSE KXIP LAPD LPGA LSE LSU LTA MAGA MBA MCI MDA MDMA MEP MIT MLA MMA MPAA MRI MTA NAACP NAFTA NAO NASA
        NASCAR NATO NBA NCA NCAA NCLAT NDA NEA NEC NFLPA NGO NHTSA NIA NICS NIH NITI NOAA NRA NSA NSE NSO NY NYC
        NYPD NYSE NYT NYU OBE OCE ODI ODPM OECD OFA OK OLC OLED OMB ONGC ONS OPEC OPM OSC OSHA OSI OTT OYO PAC PAGD
        PETA PFAS PGA PIL PLA PPE PPI PSA PTA PTI RAF RBA RBI RCA RFID RFU RGA RIL RNA RSA RTI SARS SAS SBA SBI SCA
        SCOTUS SEBI SEC SFA SMIC SOS SSA SUV TASS TBI TCI TSA TUC UAE UAV UAW UBS UC UCLA UEFA UFC UFJ UFO UK UKIP
        UN UNC UNESCO UNHCR UNICEF UNRWA UNSC UPI URL USA USAID USB USC USCIS USDA USGS USMCA USPS USS USSR USWNT UV
        UWB VA VAR VI VII VIII VIP WEF WNBA WRU WTA WTO WWE WWII XVI YMCA YPG ZTE"""
    )
)
# Verbs that follow "will" or "plans to", and so make "to" part of an infinitive.
VERBS = frozenset(
    WORD.findall(
        """abandon abide abolish absorb abuse accelerate accept access accommodate accompany accomplish account
        accumulate achieve acknowledge acquire acquit act activate adapt add address adhere adjust administer admit
        adopt advance advise advocate affect afford agree aid aim air alert alienate align allay allege alleviate
        allocate allow alter amass amend amplify analyze anger annex announce answer anticipate apologise apologize
        appeal appear appease apply appoint appreciate approach appropriate approve argue arrange arrest arrive
        articulate ask assemble assert assess assign assist assume assure attach attack attempt attend attract
        auction audit authorize avert avoid await award axe back backtrack bail bake balance ban bar bargain bat
        battle be bear beat become begin behave believe belong bend benefit bet betray bid bite blame bleed block
        blow board boast bolster book boost boot borrow bother bounce bowl boycott brace brake breach break breathe
        breed brew bribe bridge brief bring broadcast broaden broker browse budge build bump burn bury buy bypass
        calculate call calm campaign cancel cap capitalise capitalize captain capture care carry cash cast catch
        cause cease cede celebrate cement censor certify challenge change characterize charge chase chat cheat check
        chew chill chip choke choose circumvent cite claim clamp clarify claw clean clear click climb clinch cling
        close coach cobble coincide collaborate collapse collect collide combat combine come command commemorate
        commence comment commit communicate compare compel compensate compete compile complain complete complicate
        comply compromise conceal concede conceive concentrate concern conclude condemn conduct confirm confiscate
        conform confront confuse connect consider consolidate constrain construct consult consume contact contain
        contend contest continue contradict contrast contribute control convene convert convey convict convince cook
        cool cooperate coordinate cope copy correct cost count counter cover crack craft cram crash crawl create
        cripple criticise criticize cross crush cry cultivate curb cure curtail cut damage dance deal debate debut
        decide declare decline decrease decriminalize dedicate deduct deepen defeat defect defend defer define
        defraud defund defuse defy delay delegitimize delete delist deliver demand demolish demonstrate dent
        denuclearize deny depart depend deploy deport deprive derail descend describe design designate destabilise
        destabilize destroy detain detect deter deteriorate determine detonate devastate develop devote diagnose
        dial dictate die dig digest diminish dine dip direct disable disagree disappear disarm disband disclose
        discontinue discourage discover discredit discriminate discuss disenfranchise disguise dislodge dismantle
        dismiss dispel display dispute disrupt dissolve dissuade distance distinguish distract distribute disturb
        ditch dive diversify divert divide divorce divulge do dominate donate double doubt download downsize draft
        drag drain draw dream drill drink drive drop drown dry dump dwell earn ease eat edit educate eject elaborate
        elect elevate eliminate embark embarrass embrace emerge emphasize employ empower enable enact encircle
        encompass encounter encourage end endanger endorse endure energize enforce engage engineer enhance enjoy
        enlist enroll enshrine ensure enter entertain entice envision equal eradicate erase erode erupt escalate
        escape establish evacuate evade evaluate evict evolve exacerbate examine exceed exchange excite exclude
        execute exempt exercise exert exist exit exonerate expand expect expedite expel experience expire explain
        explode exploit explore export expose express extend extort extract extradite extricate face facilitate fade
        fail fake fall fashion favor favour fear feature feed feel fend fetch field fight figure file filibuster
        fill finalise finalize finance find fine finish fire fit fix flee flip flood flourish flow fly focus follow
        foment fool forbid force forfeit forge forget forgive forgo fork form fortify foster frame free freeze fuel
        fulfil fulfill function fund gain garner gather generate get give glean go govern grab graduate grant grasp
        greet grind grow guarantee guard guess guide gut hack hail halt halve hand handle hang happen harm hash hate
        haunt have head headline heal hear heed help hide highlight hijack hike hinder hire hit hold honor honour
        hope host house hug hunt hurry hurt identify ignite ignore illustrate imagine impact impeach impede
        implement import impose impress imprison improve incite include incorporate increase indicate indict indulge
        infect infiltrate inflate inflict influence inform inherit initiate inject innovate insist inspect inspire
        install instigate instill institute instruct insult integrate intensify interact interfere interpret
        intervene interview intimidate introduce invade invalidate invent invest investigate invite invoke involve
        isolate issue jail join judge jump justify keep kick kickstart kidnap kill kiss knock know label lack lag
        land last laugh launch lay lead leak leap learn leave legalise legalize legislate lend lessen let leverage
        levy lie lift light like limit line link list listen litigate live load loan lobby locate lock log look
        loosen lose love lower lure maintain make manage mandate maneuver manipulate manufacture march marginalize
        mark marry master match materialize matter mature mean measure meddle meet mend mention merge mess mimic
        mind minimize mislead miss mitigate mix mobilize mock moderate modernize modify monitor motivate mount mourn
        move muster nail name narrow navigate need negotiate net nominate normalize note notice notify nullify obey
        object oblige observe obstruct obtain occupy occur offend offer offset open operate oppose opt order
        organise organize oust outdo outlaw outline outsource overcome overhaul overlook override overrule oversee
        overshadow overtake overthrow overturn overwhelm own pack paint pardon part participate partner pass patch
        patrol pause pave pay peak penalize penetrate perceive perform permit persist persuade petition phase pick
        piece pin pinpoint pipe pit pitch pivot placate place plan plant play plead please pledge plug plummet
        plunge point poison pop portray pose possess post postpone pour praise pray predict premiere prepare present
        preserve preside press pressure pretend prevail prevent print prioritise prioritize privatise privatize
        probe proceed process procure produce progress prohibit project promise promote prompt propel propose
        prosecute prosper protect protest prove provide provoke publish pull pump punish purchase pursue push put
        qualify quarantine quash quell question quit quote race raise rally ramp rank rate rattle raze reach react
        read realise realize reap reason reassure rebound rebrand rebuild recall recapture recast receive reclaim
        recognise recognize recommend reconcile reconsider reconvene recount recoup recover recruit recuse recycle
        redeem redefine redirect redouble reduce refer refit reflect refocus reform refrain refund refurbish refuse
        regain register regret regulate rehire reignite reimpose rein reinforce reinstate reinvent reinvigorate
        reject rejoin relaunch relax release relieve relinquish relocate rely remain remake remedy remember remind
        remove rename render renew renovate rent reopen repair repave repay repeal repeat replace replicate reply
        report represent request require reroute reschedule rescind rescue resemble reserve reset reshape resign
        resist resolve resonate resort respect respond rest restart restate restock restore restrain restrict
        restructure result resume resurrect retain retake retaliate retire retrain retreat retrieve return reunite
        revamp reveal reverberate reverse review revisit revive revoke revolutionize reward rewrite rezone ride rig
        ring rip rise risk rival rob rock roll root round ruin rule run rush sabotage sack safeguard sail salvage
        satisfy save say scale scan scare schedule scoop score scour scramble scrap scrape scream screen scrutinize
        scuttle seal search secure see seek seem seize select sell send sense separate serve set settle sever shake
        shape share shatter shave shed shield shift shine ship shock shoot shop shoulder show showcase shred shrink
        shut shutter sidestep sign signal silence simplify sing single sink sit skip slam slap slash sleep slide
        slip slow smack smash smear smell smile smoke smooth smuggle snap snatch sneak soar soften solicit solidify
        solve soothe sort sound sow spare spark speak specify speculate speed spell spend spike spill spin spiral
        split sponsor spot spread spring spur spy square squeeze squelch stabilize stage stall stamp stand star
        start state stay steal steer stem step stick stifle stimulate stir stoke stop store stream streamline
        strengthen stress stretch strike strip structure struggle study stump stymie subject submit subpoena
        subscribe subsidize succeed sue suffer suggest suit summon supply support suppress surge surpass surprise
        surrender surround surveil survive suspect suspend sustain swallow swap sway swear sweat sweep swell swim
        swing switch tackle take talk tame tamp tap target tarnish tax teach team tear tell temper tend terminate
        test testify text thank think thrash threaten thrive throw thwart tie tighten tilt tip to tolerate top
        topple toss touch toughen tour tout tow trace track trade train transfer transform transition translate
        transmit transport travel tread treat trick trigger trim triumph trust try tune turn tweak twist uncover
        undercut undergo undermine understand undertake undo unearth unfold unify unite unleash unload unlock unplug
        unseat unveil unwind update upend upgrade uphold upset upstage urge use usher vacate vaccinate validate
        value venture verify vet veto view violate visit voice volunteer vote wait waive wake walk want ward warm
        warn warrant wash waste watch weaken wean wear weather wed weigh welcome whip widen wield win wind wipe wish
        withdraw withhold withstand witness wonder woo work worry worsen wrap wring write yield"""
    )
)
