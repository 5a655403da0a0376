<!-- Every foe goes from idle, to a tell that warns the player, to its attack. A state plays the clip of its name. -->
<library>
  <template name="harmful"><var name="damage" value="1"/></template>

  <template name="foe" extends="harmful">
    <var name="health" value="3"/><var name="coins" value="2"/>
    <var name="speed" value="20"/><var name="reach" value="50"/>
    <var name="warning" value="0.5"/>  <!-- seconds from the tell to the attack -->
    <var name="aim" value="0"/>
    <sprite anchor="0.5 0.7"/><animation/><collider circle="6" group="foes"/><topdown/>
    <entity extends="marker"/>

    <state name="idle">
      <on event="timer" every="{random(0.4, 0.8)}" if="not dialogue">
        <let name="sees" to="distance(self, hero) lt 100"/>
        <set name="self.aim" to="direction(self, hero) if sees else random(0, 360)"/><set name="self.flip_x" to="cos(self.aim) lt 0"/>
        <advance speed="{self.speed if sees else self.speed / 3}"/>
        <become state="tell" if="distance(self, hero) lt self.reach"/>
      </on>
    </state>
    <state name="tell">
      <on event="enter">
        <go/><play sound="warn"/><spawn extends="alert" parent="self" y="-20"/>
        <wait seconds="{self.warning}"/><become state="attack"/>
      </on>
    </state>
    <state name="attack"/>
    <state name="hurt"><on event="enter"><go/><wait seconds="0.3"/><become state="idle"/></on></state>

    <on event="collide" with="slash">
      <add name="self.health" by="-other.power"/>
      <play sound="thwack"/><recoil away="{direction(hero, self)}" push="260"/>
    </on>
    <on id="flinch" event="collide" with="slash"><become state="hurt"/></on>
    <on when="self.health le 0">
      <wait seconds="0.12"/><burst particles="smoke" count="12"/><play sound="pop"/>
      <repeat count="{self.coins}"><spawn extends="coin" x="{self.x}" y="{self.y}"/></repeat>
      <spawn extends="heart" x="{self.x}" y="{self.y}" if="game.health lt 8 and random() lt 0.3"/>
      <destroy/>
    </on>
  </template>
  <template name="alert" layer="air"><sprite image="art/bits.aseprite"/><animation clip="alert"/><lifetime seconds="0.4"/></template>
  <routine name="advance"><var name="speed" type="number"/><go x="{cos(self.aim)}" y="{sin(self.aim)}" speed="{speed}"/></routine>
  <routine name="lunge">
    <var name="speed" type="number"/><var name="seconds" type="number"/>
    <advance speed="{speed}"/><wait seconds="{seconds}"/><go/><become state="idle"/>
  </routine>

  <template name="slime" extends="foe">
    <sprite image="art/slime.aseprite"/>
    <state name="attack"><on event="enter"><lunge speed="140" seconds="0.35"/></on></state>
  </template>
  <template name="moth" extends="foe">
    <var name="health" value="2"/><var name="speed" value="42"/><var name="reach" value="64"/><var name="warning" value="0.45"/>
    <sprite image="art/moth.aseprite" anchor="0.5 0.5" emissive="true"/>
    <state name="attack"><on event="enter"><lunge speed="150" seconds="0.5"/></on></state>
  </template>
  <template name="shroom" extends="foe">
    <var name="coins" value="3"/><var name="speed" value="0"/><var name="reach" value="90"/><var name="warning" value="0.7"/>
    <sprite image="art/shroom.aseprite"/>
    <state name="attack"><on event="enter"><fan count="3" step="28"/><wait seconds="1"/><become state="idle"/></on></state>
  </template>
  <!-- Nothing stops a beetle but a wall, which stuns it. -->
  <template name="beetle" extends="foe">
    <var name="health" value="6"/><var name="damage" value="2"/><var name="coins" value="6"/><var name="reach" value="90"/><var name="warning" value="0.7"/>
    <sprite image="art/beetle.aseprite"/><collider circle="7"/>
    <on id="flinch" remove="true"/>
    <state name="attack">
      <on event="enter"><lunge speed="190" seconds="0.8"/></on>
      <on event="timer" every="0.06"><burst particles="dust" count="2"/></on>
      <on event="collide" if="event.speed gt 120 and not other.collider"><play sound="pop"/><set name="view.camera.shake" to="3"/><become state="hurt"/></on>
    </state>
  </template>

  <!-- The sword cuts spores out of the air. -->
  <template name="spore" extends="harmful" layer="air">
    <sprite image="art/bits.aseprite"/><animation clip="spore"/><collider circle="2" sensor="true"/><lifetime seconds="2.6"/>
    <on event="collide" if="matches(other, 'slash') or matches(other, 'Walls')"><burst particles="dust" count="3" tint="#e08ad0"/><destroy/></on>
  </template>
  <routine name="fan">
    <var name="count" type="number"/><var name="step" type="number"/><var name="speed" value="66"/>
    <play sound="spit"/>
    <repeat count="{count}" as="i">
      <let name="angle" to="self.aim + (i - (count - 1) / 2) * step"/>
      <spawn extends="spore" x="{self.x}" y="{self.y}" vx="{cos(angle) * speed}" vy="{sin(angle) * speed}"/>
    </repeat>
  </routine>

  <!-- The boss. Each phase is a list of attacks, and each attack is a state. -->
  <template name="queen" extends="harmful" z="-1">
    <var name="health" value="80"/><var name="damage" value="2"/><var name="aim" value="0"/>
    <var name="phase" value="0"/><var name="turn" value="0"/>
    <var name="phases" value="[['volley', 'swoop', 'rest'], ['summon', 'rings', 'swoop', 'swoop', 'rest'], ['spiral', 'swoop', 'volley', 'swoop', 'rest']]"/>
    <sprite image="art/queen.aseprite" emissive="true"/><animation clip="idle"/><collider circle="13" sensor="true"/>
    <light color="#e08ad0" radius="110" shadows="false"/>
    <entity y="32" layer="ground"><shape spline="-22,0 0,-5 22,0 0,5" fill="#1a142660"/></entity>

    <state name="waiting">
      <on when="distance(self, hero) lt 56"><challenge/><spawn extends="boss_bar"/><become state="idle"/></on>
    </state>
    <state name="idle">
      <on event="enter">
        <fly x="{choice([100, 168, 236])}" y="{random(90, 110)}" seconds="0.8"/>
        <set name="self.animation.clip" to="'tell'"/><play sound="warn" speed="0.6"/><set name="self.aim" to="direction(self, hero)"/>
        <let name="attacks" to="self.phases[self.phase]"/><let name="attack" to="attacks[self.turn % len(attacks)]"/>
        <wait seconds="{0.7 - self.phase * 0.1}" if="attack != 'rest'"/>
        <add name="self.turn" by="1"/><become state="{attack}"/>
      </on>
    </state>
    <state name="volley">
      <on event="enter">
        <repeat count="3"><set name="self.aim" to="direction(self, hero)"/><fan count="5" step="22" speed="80"/><wait seconds="0.55"/></repeat>
        <become state="idle"/>
      </on>
    </state>
    <state name="rings">
      <on event="enter"><repeat count="3"><add name="self.aim" by="15"/><fan count="12" step="30"/><wait seconds="0.6"/></repeat><become state="idle"/></on>
    </state>
    <state name="spiral">
      <on event="enter"><repeat count="18"><add name="self.aim" by="17"/><fan count="3" step="120"/><wait seconds="0.16"/></repeat><become state="idle"/></on>
    </state>
    <state name="summon">
      <on event="enter">
        <each of="{[-30, 30]}" as="side"><spawn extends="moth" x="{self.x + side}" y="{self.y}" if="count('moth') lt 3"><var name="coins" value="0"/></spawn></each>
        <burst particles="smoke" count="20"/><become state="idle"/>
      </on>
    </state>
    <state name="swoop">
      <on event="enter">
        <set name="self.animation.clip" to="'attack'"/><play sound="tumble" speed="0.6"/>
        <fly x="{self.x + cos(self.aim) * 130}" y="{self.y + sin(self.aim) * 130}" seconds="0.65"/><become state="idle"/>
      </on>
      <on event="timer" every="0.04"><burst particles="dust" count="3" circle="14" tint="#e08ad0"/></on>
    </state>
    <state name="rest"><on event="timer" after="2"><become state="idle"/></on></state>
    <state name="beaten">
      <on event="enter">
        <destroy target="spore"/><destroy target="moth"/><destroy target="boss_bar"/><change><collider remove="true"/></change>
        <fly x="168" y="90" seconds="1.5"/><set name="self.animation.clip" to="'rest'"/><mercy/>
      </on>
    </state>

    <on event="collide" with="slash">
      <add name="self.health" by="-other.power"/>
      <play sound="thwack" speed="0.7"/><recoil away="{direction(hero, self)}" push="0"/>
    </on>
    <on when="self.health le 56"><rage/></on>
    <on when="self.health le 28">
      <rage/><destroy target="flame"/><tween name="scene.ambient" to="'#403060'" seconds="1"/>
    </on>
    <on when="self.health le 0"><rage/><become state="beaten"/></on>
  </template>
  <routine name="fly">
    <var name="x" type="number"/><var name="y" type="number"/><var name="seconds" type="number"/>
    <tween name="self.x" to="clamp(x, 40, 296)" seconds="{seconds}" ease="in_out"/>
    <tween name="self.y" to="clamp(y, 60, 176)" seconds="{seconds}" ease="in_out" wait="true"/>
  </routine>
  <routine name="rage">
    <set name="self.phase" to="min(self.phase + 1, 2)"/><set name="self.turn" to="0"/>
    <play sound="shriek"/><emit event="impact"><var name="shake" value="9"/></emit>
    <spawn x="{self.x}" y="{self.y}"><shockwave speed="260" range="200" width="16" strength="6"/><lifetime seconds="1"/></spawn>
    <spawn extends="heart" x="{self.x}" y="{self.y}"/>
  </routine>
</library>
