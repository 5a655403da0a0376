<!-- Markup, a typewriter, outlines and five scripts. A model wrote the translations. -->
<game title="Text" size="960 600" background="#10142a"
      font="built-in, fonts/arabic.ttf, fonts/hebrew.ttf, fonts/devanagari.ttf, fonts/japanese.otf">
  <include library="interface"/>
  <icon name="coin" image="parts/coin.png" region="0 0 16 16" smooth="false"/>
  <var name="who" value="Robin"/>

  <template name="card" extends="panel">
    <var name="tongue" type="text"/><var name="says" type="markup"/>
    <rect width="211" height="150" padding="16"/>
    <entity extends="caption"><text value="{parent.tongue}" align="left" tracking="0.12" size="12"/></entity>
    <entity extends="label">
      <rect grow="1"/><text value="{parent.says}" size="21" wrap="179" line_height="1.45" align="start" valign="top"/>
    </entity>
  </template>

  <template name="damage" layer="hud" z="1" vy="-70" scale="0.4">
    <var name="amount" value="{randint(5, 99)}"/>
    <text value="{self.amount}" size="28" weight="black" fill="{'#ffc53d' if self.amount gt 70 else 'white'}"
          stroke="#3b1030" stroke_width="3"/>
    <on event="start">
      <tween name="self.scale" to="1" seconds="0.25" ease="out"/><wait seconds="0.6"/>
      <tween name="self.text.opacity" to="0" seconds="0.3"/><wait seconds="0.3"/><destroy/>
    </on>
  </template>

  <routine name="say">
    <var name="words" type="markup"/>
    <set name="speech.text.value" to="words"/><set name="speech.text.shown" to="0"/>
    <tween name="speech.text.shown" to="text_length(speech)" seconds="{text_length(speech) / 45}"/>
    <wait seconds="6"/>
  </routine>

  <scene name="main">
    <entity extends="column">
      <rect anchor="center" width="880"/><layout gap="12"/>
      <entity extends="title">
        <text value="[wave]The [color=#ff7a9c]♥[/color] of [color=#ffc53d]Letters[/color][/wave]"
              fill="white" stroke="#35307a" stroke_width="5" shadow="#05061280" shadow_offset="0 7"/>
      </entity>
      <entity extends="panel">
        <layout direction="row" gap="28"/>
        <entity name="frog" extends="image">
          <rect width="120"/><sprite sheet="parts/frog.json" smooth="false"/><animation clip="sit"/>
        </entity>
        <entity name="speech" extends="label">
          <rect height="110" grow="1"/><text size="24" wrap="680" line_height="1.5" align="start" valign="top"/>
        </entity>
      </entity>
      <entity extends="row">
        <layout gap="12"/>
        <entity extends="card"><var name="tongue" value="ARABIC"/><var name="says" value="وجدت [color=#ffc53d]25[/color] قطعة ذهبية في الكهف القديم!"/></entity>
        <entity extends="card"><var name="tongue" value="HEBREW"/><var name="says" value="מצאת [color=#ffc53d]25[/color] מטבעות זהב (במערה העתיקה)!"/></entity>
        <entity extends="card"><var name="tongue" value="HINDI"/><var name="says" value="आपको प्राचीन गुफा में [color=#ffc53d]25[/color] स्वर्ण सिक्के मिले!"/></entity>
        <entity extends="card"><var name="tongue" value="JAPANESE"/><var name="says" value="古い洞窟で金貨を[color=#ffc53d]25[/color]枚も見つけた。やったね！"/></entity>
      </entity>
      <entity extends="field"><text value="Your name"/><field bind="game.who" most="24"/></entity>
    </entity>

    <on event="start">
      <while that="true">
        <call routine="say" words="Welcome, [b][color=#5cc8ff]{game.who}[/color][/b]! This lantern is yours for [color=#ffc53d]25[/color] [icon=coin], and it is rated [color=#ffc53d]★★★★[/color]☆ by [i]very[/i] particular moths. Just stay out of the [shake][color=#ff7a9c]haunted well[/color][/shake]. Press [Space] → nothing happens ✓"/>
        <call routine="say" words="Type another name below. Even [i]\[b]this\[/b][/i] stays just as you typed it."/>
      </while>
    </on>
    <on event="timer" every="0.3">
      <spawn extends="damage" x="{random(75, 165)}" y="{random(190, 220)}"/>
    </on>
  </scene>

  <test name="a typed name is never markup">
    <click text="Your name"/><type text="[b]!"/><wait seconds="12.5"/>
    <expect that="'Robin[b]!' in speech.text.value and 0 lt speech.text.shown lt text_length(speech)"/>
  </test>
</game>
