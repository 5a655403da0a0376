<!-- A talk at a ferry, with portraits, moods and choices. Walk with the arrows, and press E. -->
<game title="Dialogue" size="1280 720" background="#141a38">
  <include library="dialogue"/><include library="pause"/>
  <axis name="walk" negative="left a" positive="right d" pad="leftx"/>
  <var name="ui_accent" value="#ffd479"/>
  <var name="coins" value="3"/><var name="knows_the_song" value="false"/>

  <template name="owl_face">
    <var name="mood" value=""/>
    <shape path="M-44 60V-14L-48-48-22-34Q0-42 22-34L48-48 44-14V60z" fill="#9a6b4a"/>
    <repeat count="2" as="i">
      <entity x="{i * 40 - 20}" y="-6" flip_x="{i == 1}"><shape circle="19" fill="#f6e7c8"/>
        <entity x="2"><shape circle="{11 if parent.parent.mood == 'glad' else 7}" fill="#231a2e"/></entity>
        <entity visible="{parent.parent.mood == 'cross'}"><shape points="-22,-22 20,-22 20,-2 -22,-14" fill="#9a6b4a"/></entity>
      </entity>
    </repeat>
    <entity y="16"><shape points="-7,-6 7,-6 0,12" fill="#ffb347"/></entity>
  </template>
  <template name="fox_face">
    <shape path="M0 42L-48 6-38-46-14-22H14L38-46 48 6z" fill="#f0803c"/>
    <entity><shape path="M0 42L-48 6Q-14 2 0 30 14 2 48 6z" fill="#fff3e2"/></entity>
    <repeat count="2" as="i"><entity x="{i * 34 - 17}" y="-2"><shape circle="4.5" fill="#231a2e"/></entity></repeat>
    <entity y="37"><shape circle="6" fill="#231a2e"/></entity>
  </template>
  <template name="owl" extends="speaker owl_face">
    <var name="title" value="The ferrywoman"/><var name="moods" value="['glad', 'cross']"/><var name="pitch" value="0.8"/>
  </template>
  <template name="fox" extends="speaker fox_face">
    <var name="title" value="Pip"/><var name="color" value="#ff9d66"/><var name="pitch" value="1.6"/>
  </template>

  <routine name="cross_the_lake">
    <tween name="hero.x" to="ferry.x - 70" seconds="0.6" wait="true"/>
    <say who="owl" mood="glad" text="Hold on to your tail."/>
    <tween name="hero.x" to="1430" seconds="3" ease="in"/><tween name="ferry.x" to="1500" seconds="3" ease="in" wait="true"/>
    <say text="And so Pip crossed the lake, with {plural(game.coins, '{n} coin', '{n} coins')} to spare."/>
    <new_game transition="iris"/>
  </routine>

  <scene name="shore">
    <repeat count="60"><entity x="{random(0, 1280)}" y="{random(0, 300)}"><shape circle="{random(0.8, 2)}" fill="#cfd8ff"/></entity></repeat>
    <entity x="330" y="130"><shape circle="54" fill="#fff3d0"/></entity>
    <entity><shape path="M0 400V290Q160 200 340 310T700 280 1280 300V400z" fill="#1f2850"/></entity>
    <entity x="640" y="560"><shape box="1280 340" fill="#274077"/></entity>
    <entity><shape path="M0 720V410H600Q660 420 650 500T820 720z" fill="#23483f"/></entity>
    <entity name="hero" x="520" y="356" z="1">
      <shape path="M-22 58Q-26 10 0 6 26 10 22 58z" fill="#c9622a"/><entity extends="fox_face" scale="0.6"/>
      <on event="tick" if="axis('walk')"><set name="self.x" to="clamp(self.x + axis('walk') * 240 * dt, 40, 590)"/></on>
    </entity>
    <entity name="ferry" x="760" y="414" z="2">
      <shape path="M-130-14H130Q110 30 70 30H-70Q-110 30-130-14z" fill="#6b4430"/>
      <entity extends="owl_face" x="30" y="-62" scale="0.8"/>
      <entity y="-140"><text value="{'E' if hero.x gt 460 and not dialogue else ''}" weight="bold" fill="{game.ui_accent}"/></entity>
      <on event="press" control="talk" if="hero.x gt 460" consume="true">
        <talk>
          <say who="fox" text="Good evening! Is this the ferry?"/>
          <ask who="owl" text="It is. The fare is [color=gold]five coins[/color], or [wave]a song[/wave] that I have not heard.">
            <option text="Here you are." enabled="{game.coins ge 5}"><add name="game.coins" by="-5"/><call routine="cross_the_lake"/></option>
            <option text="Sing what the reeds sing." if="game.knows_the_song">
              <say who="fox" text="[wave]♪ Hush, hush, the water is wide ♪[/wave]"/><call routine="cross_the_lake"/>
            </option>
            <option text="I have only {game.coins}.">
              <say who="owl" mood="cross" text="Then [shake]swim[/shake]."/>
              <say text="In the silence that follows, Pip listens to the wind in the reeds. It is almost a tune."/>
              <set name="game.knows_the_song" to="true"/>
            </option>
          </ask>
        </talk>
      </on>
    </entity>
  </scene>

  <test name="a song pays the fare">
    <press control="talk"/><release control="talk"/><answer text="I have only 3."/><skip_talk/>
    <press control="talk"/><release control="talk"/><answer text="Sing what the reeds sing."/>
    <expect that="dialogue.who == 'fox'"/><skip_talk/>
    <expect that="hero.x == 520 and not game.knows_the_song"/>
  </test>
</game>
